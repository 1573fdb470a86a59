"""Labels in each mode, and wherever else they show."""

import json
import re
import time
from contextlib import ExitStack

import pytest
from frameworks import (
    GUNICORN,
    IS_LONG,
    NEWEST,
    SECRET,
    UVICORN,
    Server,
    assert_labelled,
    in_handlers,
    new_host,
    number_of,
)

from harness import interpreters, perfetto
from harness.beds import long_form
from harness.retake import statistical

FLASK = GUNICORN + "--threads 2 on_flask:app"
ROUTES = {"/orders": "/orders", f"/orders/{SECRET}": "/orders/<token>"}


def test_gil_mode_and_its_trace(host):
    server = Server(host, NEWEST, FLASK)
    server.load([*ROUTES], 1)
    recording = host.record("--mode=gil", "-o", "gil.trace.json")
    reports = server.load([*ROUTES], 6)
    profile = recording.stop()
    slices = perfetto.slices(host.folder / "gil.trace.json")

    for number, route in enumerate(ROUTES.values()):
        roots = {each.stack[0] for each in slices if f"request_{number} " in each.stack[-1]}
        assert {root for root in roots if root.startswith("[route")} == {f"[route {route}]"}
    assert_labelled(profile, reports, "route", [*ROUTES.values()])


def test_a_forked_workers_first_sample(host):
    """A page is absent while the kernel copies it, at the worker's first write there."""
    recording = host.record()
    parent = NEWEST.start(host, "forking_handler.py").finish()
    children = recording.stop().under("export").where(lambda s: s.labels["pid"] != parent.pid)
    whole = children.where(lambda sample: "[unknown]" not in (f.name for f in sample.python))
    unlabelled = whole.where(lambda sample: "route" not in sample.labels)

    assert children.label_values("route") - {None} == {"/export"}
    assert unlabelled.count <= children.losses["label_unread"]
    with statistical:
        assert unlabelled.under("handle_mm_fault").count == unlabelled.count, unlabelled
        assert len(whole.labelled(route="/export").label_values("pid")) == 20


def test_trace_ids(host, releases):
    recording = host.record("--trace-ids")
    run = releases.start(host, "traced.py").finish()
    handlers = in_handlers(recording.stop())
    expected = {report["number"]: report["labels"] for report in run.reports}

    def ids(sample):
        return {key: sample.labels[key] for key in ("trace_id", "span_id") if key in sample.labels}

    right = handlers.where(lambda sample: ids(sample) == expected[number_of(sample.names)])
    assert all(ids(s) in ({}, expected[number_of(s.names)]) for s in handlers.samples)
    with statistical:
        assert {number_of(sample.names) for sample in right.samples} == expected.keys()
        assert right.count >= 0.99 * handlers.count


@long_form(IS_LONG)
def test_trace_ids_are_read_only_on_request(host):
    recording = host.record()
    NEWEST.start(host, "traced.py").finish()

    assert in_handlers(recording.stop()).label_values("trace_id") == {None}


WAITS = {f"/loop/{SECRET}": "/loop/{token}", "/child": "/child", "/pool": "/pool"}


@pytest.fixture(scope="module")
def waiting():
    """What brood says of three requests while they wait, and what they say themselves."""
    with new_host() as host, ExitStack() as clients:
        server = Server(host, NEWEST, UVICORN + "waiting_app:app")
        assert b"Not Found" in server.get("/", 0)
        recording = host.record("--mode=wall", "--tasks", hz=199)
        for path in WAITS:
            clients.enter_context(server.send(path, 0))
        server.process.wait_until(lambda: server.process.stdout.count("waiting\n") == len(WAITS))
        since = time.monotonic()

        dump = [host.brood, "dump", "--tasks", "-p", server.process.pid]
        said = {"text": host.run(*dump).stdout, "check": host.run(host.brood, "check").stdout}
        if IS_LONG:
            said["json"] = host.run(*dump, "--json").stdout
        time.sleep(max(0, since + 1 - time.monotonic()))  # of which 5% are ten periods
        server.process.tell().wait_until(lambda: len(server.process.reports) == len(WAITS))
        yield said | {"profile": recording.stop(), "reports": server.process.reports}


def test_wall_time_of_tasks_and_threads(waiting):
    profile = waiting["profile"]
    in_thread = profile.under("wait_in_the_pool")
    in_tasks = profile.under("wait_on_the_loop").where(lambda sample: "task" in sample.labels)
    found = profile.where(lambda sample: sample in in_thread.samples + in_tasks.samples)

    assert in_thread.label_values("route") - {None} == {"/pool"}
    assert in_tasks.under("on_the_loop").label_values("route") == {"/loop/{token}"}
    assert in_tasks.under("in_a_child_task").label_values("route") == {"/child"}
    assert len(waiting["reports"]) == len(WAITS)
    for report in waiting["reports"]:
        with statistical:
            seconds = found.labelled(route=report["route"]).seconds
            assert seconds == pytest.approx(report["seconds"], rel=0.05), report


def test_dump(waiting):
    routes = re.findall(r"^    route: (.*)$", waiting["text"], re.MULTILINE)

    assert sorted(routes) == ["/child", "/child", "/loop/{token}", "/pool", "/pool"]
    assert re.search(r"^  Thread AnyIO.*\n    route: /pool$", waiting["text"], re.MULTILINE)
    assert SECRET not in waiting["text"]


@long_form(IS_LONG)
def test_dump_as_json(waiting):
    [process] = json.loads(waiting["json"])["processes"]

    def routes(kind):
        return sorted(each["labels"]["route"] for each in process[kind] if each["labels"])

    assert routes("threads") == ["/pool"]
    assert routes("tasks") == ["/child", "/child", "/loop/{token}", "/pool"]
    assert SECRET not in waiting["json"]


def test_check_sees_the_requests_that_are_under_way(waiting):
    assert re.search(r"route +fastapi/routing.py:APIRoute.handle +yes$", waiting["check"], re.M)
    assert not re.search(r" no: ", waiting["check"])


def test_check_says_why_a_rule_does_not_match(host):
    rules = [
        "a waiting_idle.py:waits holder.name",
        "b waiting_idle.py:waits holder.title",
        "c waiting_idle.py:waits holder.size",
        "d waiting_idle.py:waits holder.nothing.name",
        "e waiting_idle.py:waits holder[key]",
        "f waiting_idle.py:Shop.decorated order",
        "g waiting_idle.py:Shop.decorated basket",
        "h waiting_idle.py:gone order",
        "i elsewhere.py:handle order",
    ]
    (host.folder / "own.rules").write_text("\n".join(rules))
    target = NEWEST.start(host, "waiting_idle.py").wait_for_line("ready")
    host.start(interpreters.named("2.7"), "-c", "import truth; truth.pause()").wait_for_line(
        "ready"
    )
    variables = ["--context-var=unset", "--context-var=twice"]
    said = host.run(host.brood, "check", "--label-rules=own.rules", *variables).stdout
    rows = re.findall(rf"^ *{target.pid}  (\w+) +(?:\S+:\S+|context) +(.*)$", said, re.MULTILINE)

    assert dict(rows) == {
        "a": "yes",
        "b": "no: there is no attribute `title` to read",
        "c": "no: the path leads to neither text nor an integer",
        "d": "so far: the path comes to None, or to what is not set",
        "e": "no: what should have the key `key` is no dictionary",
        "f": "so far: the function is there, and no call is under way",
        "g": "no: the function has no variable `basket`",
        "h": "no: the file is loaded, but that function was not found in it",
        "unset": "not now: no thread or task has it set",
        "twice": "no: two context variables of that name are set",
        "route": "so far: the function is there, and no call is under way",
    }
    assert "own.rules:9 matches no process: none has loaded a file whose path ends in else" in said
    assert "1 interpreter is too old for labels" in said
