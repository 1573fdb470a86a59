"""With no flag, real servers' samples say which route, job or test they are of."""

import gzip
import shutil

import pytest
from frameworks import (
    GUNICORN,
    IS_LONG,
    SECRET,
    UVICORN,
    Server,
    assert_labelled,
    in_handlers,
    new_host,
    number_of,
    of_reporters,
    run_celery,
    run_pytest,
)

from harness.retake import statistical

ROUNDS = 10 if IS_LONG else 5
TEST_FILE = "d[1]/on_pytest.py"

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


def stop_without_the_secret(recording):
    profile = recording.stop()

    assert SECRET.encode() not in gzip.decompress(recording.output.read_bytes())
    return profile


@pytest.fixture(scope="module")
def served(releases):
    """Each framework's profile and reports, from one recording."""
    with new_host() as host:
        servers = {name: Server(host, releases, command) for name, (command, _) in SERVERS.items()}
        for name, server in servers.items():
            server.load([*SERVERS[name][1]], 2)  # which starts the pools' threads
        (host.folder / TEST_FILE).parent.mkdir()
        shutil.move(host.folder / "on_pytest.py", host.folder / TEST_FILE)

        recording = host.record()
        reports = {name: servers[name].load([*SERVERS[name][1]], ROUNDS) for name in SERVERS}
        reports["pytest"] = run_pytest(host, releases, ROUNDS).reports
        reports["celery"] = run_celery(host, releases, ROUNDS).reports
        profile = stop_without_the_secret(recording)
    return {name: (of_reporters(profile, own), own) for name, own in reports.items()}


@pytest.mark.parametrize("name", SERVERS)
def test_routes(served, name):
    assert_labelled(*served[name], "route", [*SERVERS[name][1].values()])


def test_celerys_jobs(served):
    profile, reports = served["celery"]

    assert profile.label_values("job") - {None} == {"mail.send", "reports.build"}
    assert_labelled(profile, reports, "job", ["mail.send", "reports.build"])


def test_pytests_tests(served, releases):
    profile, reports = served["pytest"]
    tests = [f"{TEST_FILE}::test_login", f"{TEST_FILE}::TestCart::test_total"]
    folder = str(releases.folder)  # since until its exec it is a fork of our own pytest
    in_pytest = profile.where(lambda s: any(frame.file.startswith(folder) for frame in s.python))

    assert in_pytest.label_values("test") == {*tests, None}
    assert_labelled(profile, reports, "test", tests)


# What a sample must have at least once, if anything, and what else it may have.
MOUNTED = {
    "/status": ["/status"],
    f"/old/{SECRET}/status": ["/old/{tenant}/status"],
    "/adapted/status": ["/adapted/status"],
    "/unknown/status": ["/unknown/status", "…/status"],  # until its task awaits it
    "/calling": ["/status"],
    "/parted/status": [None],
    "/parted/reports": [None],
    "/parted/deeper/status": [None],
    "/django/shop/products/": [None, "/django/shop/products/"],  # 4.2 stays in the mount's task
    "/django/feed/news": [None, r"/django/^feed/(?P<token>\w+)$"],
}
DISPATCHED = {
    "/orders": ["/orders"],
    "/v1/orders": ["/v1/orders"],
    "/v2/orders": ["/v2/orders"],
    "/v2/django/shop/products/": ["/v2/django/shop/products/"],
    f"/v1/später/{SECRET}": ["…/später/<path:rest>"],
    "/v2/django/feed/news": [r"…/^feed/(?P<token>\w+)$"],
    f"/{SECRET}/orders": ["…/orders"],
    f"/bare/{SECRET}/orders": ["…/orders"],
    f"/{SECRET}/shop/products/": ["…/shop/products/"],
}


def test_a_mounted_application_never_has_a_part_of_its_route_for_the_whole(host, releases):
    servers = [
        (Server(host, releases, UVICORN + "on_mounts:app"), MOUNTED),
        (Server(host, releases, GUNICORN + "on_dispatchers:app"), DISPATCHED),
    ]
    servers[0][0].load([*MOUNTED], 1)
    recording = host.record()
    reports = [server.load([*paths], 1) for server, paths in servers]
    profile = stop_without_the_secret(recording)
    unlabelled = in_handlers(profile).where(lambda sample: "route" not in sample.labels)

    for (_, paths), reported in zip(servers, reports, strict=True):
        handlers = of_reporters(profile, reported)
        for number, (path, routes) in enumerate(paths.items()):
            own = handlers.where(lambda sample, number=number: number_of(sample.names) == number)
            assert own.label_values("route") <= {*routes, None}, path
            with statistical:
                assert routes[0] is None or routes[0] in own.label_values("route"), path
    with statistical:
        assert profile.losses["label_unread"] >= 0.99 * unlabelled.count
