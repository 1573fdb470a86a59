"""Servers that fork their workers and keep replacing them."""

import socket
from contextlib import ExitStack

from harness.beds import require_command
from harness.interpreters import DEBIAN
from harness.ledger import Ledger

CLIENTS = 4
ROUNDS = 12


def serve(host, command):
    """Profiles a server on a socket that we hold, so that no request comes too early."""
    address = str(host.folder / "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        recording = host.record()
        words = command.format(fd=listener.fileno()).split()
        server = host.start(require_command(words[0]), *words[1:], pass_fds=[listener.fileno()])

    # A worker that is being replaced may drop a connection; what counts is what was handled.
    handled = 0
    for _ in range(ROUNDS):
        handled += request_at_once(address)
        server.wait_until(lambda handled=handled: len(server.reports) >= handled)
    assert handled >= CLIENTS * ROUNDS / 2, server
    return Ledger(recording.stop(), server.reports)


def request_at_once(address):
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(CLIENTS)]
        for client in clients:
            client.settimeout(60)
            client.connect(address)
            client.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return sum(map(was_answered, clients))


def was_answered(client):
    try:
        with client.makefile("rb") as response:
            return response.read().endswith(b"done")
    except ConnectionResetError:
        return False


def check(ledger, function):
    assert {stack[-1][0] for stack in ledger.true} == {function}
    assert len(ledger.profile.label_values("pid")) > 2, "no worker was replaced"
    ledger.assert_share_found(0.97)


def test_gunicorn_with_threads_and_recycling(host):
    ledger = serve(host, "gunicorn -b fd://{fd} --workers 2 --threads 2 --max-requests 12 web")

    check(ledger, "handler")
    assert all(name.startswith("gunicorn") for name in ledger.profile.label_values("process"))


def test_uwsgi(host):
    ledger = serve(
        host,
        "uwsgi --plugin python3 --http-socket fd://{fd} --master --processes 2 --module web "
        "--max-requests 12 --min-worker-lifetime 0 --disable-logging",
    )

    check(ledger, "handler")
    assert all(name.startswith("uwsgi") for name in ledger.profile.label_values("process"))


def test_celery_prefork(host):
    recording = host.record()
    options = ["--concurrency=2", "--max-tasks-per-child=6", "--without-heartbeat"]
    worker = host.start(DEBIAN, "-m", "celery", "--app=jobs", "worker", *options)
    worker.wait_until(lambda: len(worker.reports) == 24)

    check(Ledger(recording.stop(), worker.reports), "job")
