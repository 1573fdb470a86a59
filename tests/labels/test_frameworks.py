"""With no flag, real servers' samples say which route, job or test they are of."""

import gzip
import shutil

import pytest
from frameworks import SECRET, Server, assert_labelled, in_handlers, number_of

from harness.retake import statistical

ROUNDS = 10
GUNICORN = "-m gunicorn --bind fd://{fd} "
UVICORN = "-m uvicorn --fd {fd} --no-access-log "

FLASK = {
    "/orders": "/orders",
    f"/orders/{SECRET}": "/orders/<token>",
    f"/admin/users/{SECRET}": "/admin/users/<name>",
    f"/später/{SECRET}/x": "/später/<path:rest>",
}
DJANGO = {
    "/": "/",
    f"/shop/orders/{SECRET}/": "shop/orders/<token>/",
    "/shop/products/": "shop/products/",
    f"/feed/{SECRET}": r"^feed/(?P<token>\w+)$",
    "/query/": "query/",
}
FASTAPI = {
    f"/items/{SECRET}": "/items/{token}",
    f"/v1/users/{SECRET}": "/v1/users/{token}",
    f"/v2/users/{SECRET}": "/v2/users/{token}",
    "/inner/status": "/inner/status",
    "/reports": "/reports",
    f"/v2/files/{SECRET}": "/v2/files/{token}",
    "/gathered": "/gathered",
}
STARLETTE = {
    f"/users/{SECRET}": "/users/{token}",
    "/reports": "/reports",
    f"/api/{SECRET}/users/{SECRET}": "/api/{tenant}/users/{token}",
    f"/api/{SECRET}/reports": "/api/{tenant}/reports",
}
AIOHTTP = {
    "/orders": "/orders",
    f"/orders/{SECRET}": "/orders/{token}",
    "/reports": "/reports",
    f"/admin/users/{SECRET}": "/admin/users/{token}",
}
SERVERS = {
    "flask": (GUNICORN + "--workers 2 on_flask:app", FLASK),
    "django-wsgi": (GUNICORN + "--threads 4 on_django:wsgi", DJANGO),
    "django-asgi": (UVICORN + "on_django:asgi", DJANGO),
    "fastapi": (UVICORN + "on_fastapi:app", FASTAPI),
    "starlette": (UVICORN + "on_starlette:app", STARLETTE),
    "aiohttp": ("on_aiohttp.py {fd}", AIOHTTP),
}


def assert_keeps_the_secret(recording):
    assert SECRET.encode() not in gzip.decompress(recording.output.read_bytes())


@pytest.mark.parametrize("name", SERVERS)
def test_routes(host, releases, name):
    command, routes = SERVERS[name]
    server = Server(host, releases, command)
    server.load([*routes], 2)  # which starts the pools' threads
    recording = host.record()
    reports = server.load([*routes], ROUNDS)
    profile = recording.stop()

    assert_keeps_the_secret(recording)
    assert_labelled(profile, reports, "route", [*routes.values()])


MOUNTED = {
    "/status": "/status",
    f"/old/{SECRET}/status": "/old/{tenant}/status",
    "/adapted/status": "/adapted/status",
    "/calling": "/status",
    "/parted/status": None,
    "/parted/reports": None,
    "/parted/deeper/status": None,
    "/django/shop/products/": None,
    "/django/feed/news": None,
}
# Django 4.2 stays in the mount's task.
WHOLE = {
    "/django/shop/products/": "/django/shop/products/",
    "/django/feed/news": r"/django/^feed/(?P<token>\w+)$",
}


def test_a_mounted_application_has_its_whole_route_or_none(host, releases):
    server = Server(host, releases, UVICORN + "on_mounts:app")
    server.load([*MOUNTED], 1)
    recording = host.record()
    server.load([*MOUNTED], 2)
    profile = recording.stop()
    handlers, routes = in_handlers(profile), [*MOUNTED.values()]

    assert_keeps_the_secret(recording)
    for number, route in enumerate(routes):
        own = handlers.where(lambda sample, number=number: number_of(sample.names) == number)
        assert own.label_values("route") <= {route, None, WHOLE.get([*MOUNTED][number])}
        assert route is None or route in own.label_values("route")
    unlabelled = handlers.where(lambda sample: "route" not in sample.labels)
    with statistical:
        assert profile.losses["label_unread"] >= 0.99 * unlabelled.count


def test_celerys_jobs(host, releases):
    recording = host.record()
    options = ["--concurrency=2", "--max-tasks-per-child=2", "--without-heartbeat"]
    worker = releases.start(
        host, "-m", "celery", "--app=on_celery", "worker", *options, env={"ROUNDS": str(ROUNDS)}
    )
    worker.wait_until(lambda: len(worker.reports) == 2 * ROUNDS)
    profile = recording.stop()

    assert_keeps_the_secret(recording)
    assert profile.label_values("job") == {"mail.send", "reports.build", None}
    assert_labelled(profile, worker.reports, "job", ["mail.send", "reports.build"])


def test_pytests_tests(host, releases):
    file = "d[1]/on_pytest.py"
    tests = [f"{file}::test_login", f"{file}::TestCart::test_total"]
    (host.folder / "d[1]").mkdir()
    shutil.move(host.folder / "on_pytest.py", host.folder / file)
    recording = host.record()
    options = ["--capture=no", "-p", "no:terminal", "-o", "python_files=on_pytest.py"]
    run = releases.start(host, "-m", "pytest", *options, env={"ROUNDS": str(ROUNDS)}).finish()
    profile = recording.stop()
    folder = str(releases.folder)  # since until its exec it is a fork of our own pytest
    in_pytest = profile.where(lambda s: any(frame.file.startswith(folder) for frame in s.python))

    assert_keeps_the_secret(recording)
    assert in_pytest.label_values("test") == {*tests, None}
    assert_labelled(profile, run.reports, "test", tests)
