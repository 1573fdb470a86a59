"""Profiling a web server while it answers requests."""

import socket
from contextlib import ExitStack

from harness.beds import require_command
from harness.ledger import Ledger

CLIENTS = 4
ROUNDS = 12


def serve(host, command, *interpreter, **options):
    """Profiles a server on a socket that we hold, so that no request comes too early."""
    address = str(host.folder / "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        recording = host.record()
        program, *words = command.format(fd=listener.fileno()).split()
        words = [*interpreter, require_command(program), *words]
        server = host.start(*words, pass_fds=[listener.fileno()], **options)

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
