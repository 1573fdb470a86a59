"""A framework whose private names have moved gives no label and a counted loss."""

import re
import shutil

import pytest
from frameworks import (
    GUNICORN,
    IS_LONG,
    NEWEST,
    UVICORN,
    Server,
    in_handlers,
    new_host,
    of_reporters,
    run_celery,
    run_pytest,
)

from harness.beds import long_form
from harness.retake import statistical

FLASK = GUNICORN + "on_flask:app"
FASTAPI = UVICORN + "on_fastapi:app"


def rename(package, old, new):
    count = 0
    for path in package.rglob("*.py"):
        text, changes = re.subn(old, new, path.read_text())
        path.write_text(text)
        count += changes
    assert count


def serve(host, command, *paths, **options):
    return Server(host, NEWEST, command, **options).load(paths, 2)


def serve_changed(host, package, old, new, command, *paths):
    folder = host.folder / f"with-{new}"
    without_bytecode = shutil.ignore_patterns("__pycache__")
    shutil.copytree(NEWEST.folder / package, folder / package, ignore=without_bytecode)
    rename(folder / package, old, new)
    return serve(host, command, *paths, path=[folder])


@pytest.fixture(scope="module")
def moved():
    """The handlers' samples, by what has moved."""
    with new_host() as host:
        recording = host.record()
        reports = {
            "nothing": serve(host, FLASK, "/orders"),
            # Its name, its file and its lines are all that tell code apart, up to 3.11.
            "variable": serve_changed(host, "flask", r"(?<![.\w])ctx\b", "ctz", FLASK, "/orders"),
            "attribute": serve_changed(host, "flask", r"\burl_rule\b", "rule_", FLASK, "/orders"),
            "function": serve_changed(host, "flask", r"\bwsgi_app\b", "run_app", FLASK, "/orders"),
            # The route's own path is still there, without its router's prefix, and so is a mount's.
            "prefix": serve_changed(
                host,
                "fastapi",
                r"\beffective_context\b",
                "scoped",
                FASTAPI,
                "/v1/users/7",
                "/inner/status",
            ),
        }
        handlers = in_handlers(recording.stop())
    return {name: of_reporters(handlers, own) for name, own in reports.items()}


@pytest.mark.parametrize("name", ["variable", "attribute", "function", "prefix"])
def test_there_is_no_label(moved, name):
    assert "/orders" in moved["nothing"].label_values("route")
    assert moved[name].label_values("route") == {None}


def test_each_sample_is_counted(moved):
    lost = sum(profile.count for name, profile in moved.items() if name != "nothing")

    with statistical:
        assert moved["nothing"].losses["label_moved"] >= 0.99 * lost


def server_without(function, command, path):
    return lambda host: serve(host, f"renaming.py {function} {command}", path)


DJANGO = "handlers/exception.py:inner"
RENAMED = {
    "django-wsgi": server_without(DJANGO, GUNICORN + "on_django:wsgi", "/"),
    "django-asgi": server_without(DJANGO, UVICORN + "on_django:asgi", "/feed/news"),
    "fastapi": server_without("routing.py:handle", FASTAPI, "/v1/users/7"),
    "starlette": server_without("routing.py:handle", UVICORN + "on_starlette:app", "/users/7"),
    "celery": lambda host: (
        run_celery(host, NEWEST, 2, "renaming.py", "trace.py:trace_task").reports
    ),
    "pytest": lambda host: (
        run_pytest(host, NEWEST, 2, "renaming.py", "runner.py:runtestprotocol").reports
    ),
}


@long_form(IS_LONG)
@pytest.mark.parametrize("name", RENAMED)
def test_a_renamed_function_of_each_framework(host, name):
    recording = host.record()
    reports = RENAMED[name](host)
    handlers = in_handlers(of_reporters(recording.stop(), reports))

    assert [handlers.label_values(key) for key in ("route", "job", "test")] == 3 * [{None}]
    with statistical:
        assert handlers.losses["label_moved"] >= 0.99 * handlers.count


@long_form(IS_LONG)
def test_aiohttps_route_outlasts_a_renamed_function(host):
    recording = host.record()
    server_without("web_app.py:_handle", "on_aiohttp.py {fd}", "/orders")(host)
    handlers = in_handlers(recording.stop())

    assert handlers.under("renamed").label_values("route") - {None} == {"/orders"}
