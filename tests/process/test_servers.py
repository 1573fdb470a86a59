"""Servers that fork their workers and keep replacing them."""

from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.servers import serve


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
