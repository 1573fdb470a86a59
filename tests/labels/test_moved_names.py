"""A framework whose private names have moved gives no label and a counted loss."""

import re
import shutil

from frameworks import NEWEST, Server, in_handlers

from harness.retake import statistical

FLASK = "-m gunicorn --bind fd://{fd} on_flask:app"
FASTAPI = "-m uvicorn --fd {fd} --no-access-log on_fastapi:app"


def rename(package, old, new):
    count = 0
    for path in package.rglob("*.py"):
        text, changes = re.subn(old, new, path.read_text())
        path.write_text(text)
        count += changes
    assert count


def copy_of(host, package):
    without_bytecode = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(
        NEWEST.folder / package, host.folder / "changed" / package, ignore=without_bytecode
    )


def serve(host, command, *paths):
    """Returns the PID of the process that has handled them."""
    options = {"path": [host.folder / "changed"], "env": {"PYTHONDONTWRITEBYTECODE": "1"}}
    return Server(host, NEWEST, command, **options).load(paths, 3)[0]["pid"]


def assert_lost(profile, pid):
    handlers = in_handlers(profile.labelled(pid=pid))

    assert handlers.label_values("route") == {None}
    with statistical:
        assert profile.losses["label_moved"] >= 0.99 * handlers.count


def test_a_variable_in_code_that_is_otherwise_the_same(host):
    """Its name, its file and its lines are all that tell code apart, up to 3.11."""
    flask = copy_of(host, "flask")
    recording = host.record()
    before = serve(host, FLASK, "/orders")
    rename(flask, r"(?<![.\w])ctx\b", "ctz")
    after = serve(host, FLASK, "/orders")
    profile = recording.stop()

    assert "/orders" in profile.labelled(pid=before).label_values("route")
    assert_lost(profile, after)


def test_an_attribute(host):
    rename(copy_of(host, "flask"), r"\burl_rule\b", "renamed")
    recording = host.record()
    pid = serve(host, FLASK, "/orders")

    assert_lost(recording.stop(), pid)


def test_no_part_of_a_route_stands_in_for_it(host):
    """The route's own path is still there, without its router's prefix, and so is a mount's."""
    rename(copy_of(host, "fastapi"), r"\beffective_context\b", "renamed")
    recording = host.record()
    pid = serve(host, FASTAPI, "/v1/users/7", "/inner/status")

    assert_lost(recording.stop(), pid)
