"""--calls, --slower-than and --blocking: on real programs, and on profiles made for each rule."""

import json
import os
import shutil
import sys

import pytest

from harness import pprof
from harness.beds import TESTS
from harness.host import FAVOURED, Host
from harness.retake import statistical
from report.stored import START, Stored

SCREEN = 40  # lines
HZ = 499
RUN = ("Handle._run", "/usr/lib/python3.11/asyncio/events.py", 80)
SELECT = ("select", "/usr/lib/python3.11/selectors.py", 468)


def record(host, script, *options, arguments=()):
    shutil.copy(TESTS / "report/workloads" / script, host.folder)
    command = "--", sys.executable, script, *arguments
    return host.run(*FAVOURED, host.brood, "record", "-F", HZ, *options, *command)


def calls(report, *arguments):
    return json.loads(report(*arguments, "--format", "json").stdout)["calls"]


def timed(report, *arguments):
    """Each call's name, start and duration, in periods at 100 Hz."""
    found = calls(report, *arguments)
    return [(c["name"], round(c["start"] * 100), round(c["duration"] * 100)) for c in found]


def first_did(call):
    return call["did"][0]["frames"][0].split()[0]


@pytest.fixture(scope="module")
def shop():
    with Host() as host:
        run = record(host, "one_in_twenty.py", "--mode", "wall", "-o", "shop.pb.gz")
        assert len(run.reports) == 42
        yield host.folder / "shop.pb.gz", run.reports


def test_two_slow_calls_among_forty_and_what_they_did(report, shop):
    path, requests = shop
    found = calls(report, path, "--calls", "checkout")
    lines = report(path, "--calls", "checkout").stdout.splitlines()
    slow = {request["cause"]: request for request in requests if request["cause"]}
    origin = pprof.read(path).start_ns / 1e9

    assert len(lines) <= SCREEN
    assert "can't be told from one" in lines[-1]
    assert {(call["name"], call["labels"]["tid"]) for call in found} == {
        ("checkout", requests[0]["tid"])
    }
    with statistical:
        assert len(found) == pytest.approx(len(requests), abs=2)
        assert {first_did(call) for call in found[:2]} == slow.keys()
        assert next(line for line in lines if "%  " in line).split()[1] in slow
        assert sum(call["duration"] for call in found[2:]) == pytest.approx(
            sum(request["wall"] for request in requests if not request["cause"]), rel=0.15
        )
        for call in found[:2]:
            assert call["duration"] == pytest.approx(slow[first_did(call)]["wall"], rel=0.07)
            assert origin + call["start"] == pytest.approx(slow[first_did(call)]["start"], abs=0.03)


def test_slower_than_holds_in_every_output(report, shop, tmp_path):
    path, requests = shop
    question = "--calls", "checkout", "--slower-than", "300ms"
    endings = "pb.gz", "folded", "json", "txt", "trace.json", "speedscope.json", "svg", "html"
    report(path, *question, *(word for ending in endings for word in ("-o", f"slow.{ending}")))
    text = {ending: (tmp_path / f"slow.{ending}").read_text() for ending in endings[1:]}
    answer, stored = json.loads(text["json"]), pprof.read(tmp_path / "slow.pb.gz")
    seconds = sum(call["duration"] for call in answer["calls"])

    assert all({"checkout", "[unknown]"} & set(sample.names) for sample in stored.samples)
    assert (answer["total"], stored.seconds) == pytest.approx((seconds, seconds))
    assert sum(int(line.split()[-1]) for line in text["folded"].splitlines()) == stored.count
    weights = (sum(track["weights"]) for track in json.loads(text["speedscope.json"])["profiles"])
    assert sum(weights) / 1e9 == pytest.approx(seconds)
    events = json.loads(text["trace.json"])["traceEvents"]
    traced = [event["dur"] for event in events if event["name"].startswith("checkout (")]
    for output in text.values():
        assert "ask_the_bank" in output
        assert "urlopen" not in output
    with statistical:
        assert "2 of 4" in text["txt"]
        assert sum(traced) / 1e6 == pytest.approx(seconds, rel=0.15)
        assert len(calls(report, "slow.pb.gz", "--calls", "checkout")) == 2
        assert seconds == pytest.approx(sum(r["wall"] for r in requests if r["cause"]), rel=0.07)


def test_in_cpu_time_a_wait_parts_calls_and_losing_the_cpu_does_not(host):
    on_one_cpu = "taskset", "-c", min(os.sched_getaffinity(0))
    host.start(*FAVOURED, *on_one_cpu, "sh", "-c", "while :; do :; done")
    shutil.copy(TESTS / "report/workloads/one_in_twenty.py", host.folder)
    options = "-F", HZ, "--calls", "checkout", "-o", "shop.json"
    command = *on_one_cpu, sys.executable, "one_in_twenty.py"
    run = host.run(*FAVOURED, host.brood, "record", *options, "--", *command)
    found = json.loads((host.folder / "shop.json").read_text())["calls"]
    (slow,) = (request for request in run.reports if request["cause"] == "rebuild_index")

    assert "Record with --mode wall" in run.stderr
    with statistical:
        assert slow["wall"] > 1.5 * slow["cpu"]
        assert first_did(found[0]) == "rebuild_index"
        assert found[0]["duration"] == pytest.approx(slow["cpu"], rel=0.2)
        assert len(found) == pytest.approx(len(run.reports), abs=4)


@pytest.mark.parametrize(
    ("loop", "options"),
    [("asyncio", ["--tasks"]), ("uvloop", []), ("uvloop", ["--python-only"])],
    ids=["asyncio", "uvloop", "uvloop-python-only"],
)
def test_what_blocks_the_event_loop(report, host, loop, options):
    path = host.folder / "loop.pb.gz"
    run = record(host, "busy_loop.py", "--mode", "wall", "-o", path, *options, arguments=[loop])
    found = calls(report, path, "--blocking", "150ms")
    lines = report(path, "--blocking", "150ms").stdout.splitlines()

    assert len(lines) <= SCREEN
    with statistical:
        assert [first_did(call) for call in found] == ["read_settings", "resize_image"]
        assert "serve > read_settings (" in next(line for line in lines if ".py" in line)
        assert found[0]["name"] == "read_settings"
        assert [call["duration"] for call in found] == pytest.approx(
            [step["blocked"] for step in run.reports], rel=0.1
        )
    if "--tasks" in options:
        whole = calls(report, path, "--calls", "serve")
        with statistical:
            assert found[0]["labels"]["task"] == "for read_settings"
            assert [call["duration"] for call in whole] == pytest.approx(
                [step["wall"] for step in run.reports], rel=0.1
            )


def at(line, name="main"):
    return name, "/srv/app.py", line


def test_what_tells_calls_apart(report, tmp_path):
    stored = Stored(type="wall")
    stored.then(10, at(1)).then(30, at(2), "f").then(20, at(3), "f", "f", "f")
    stored.then(1, ("[unknown]", "", 0)).then(20, at(3), "f").then(1, at(3)).then(8, at(3), "f")
    stored.then(5, at(3), "f", after=500).then(7, at(3), "f", after=60, tid=8)
    stored.write(tmp_path / "a.pb.gz")

    assert timed(report, "a.pb.gz", "--calls", "f") == [
        ("f", 40, 41),
        ("f", 10, 30),
        ("f", 82, 8),
        ("f", 60, 7),
        ("f", 590, 5),
    ]
    assert timed(report, "a.pb.gz", "--calls", "f", "--limit", 1) == [("f", 40, 41)]
    assert "2 of 5 calls took 300 ms or more" in (
        report("a.pb.gz", "--calls", "f", "--slower-than", "0.3").stdout
    )


@pytest.mark.parametrize(("lengths", "median"), [((10, 30), 200), ((10, 20, 60), 200)])
def test_the_median(report, tmp_path, lengths, median):
    stored = Stored(type="wall")
    for length in lengths:
        stored.then(1, "main").then(length, "main", "f")
    lines = report(stored.write(tmp_path / "a.pb.gz"), "--calls", "f").stdout.splitlines()

    assert next(line for line in lines if ".py" in line).split()[3:5] == [str(median), "ms"]


def test_it_says_where_one_call_may_be_several_or_longer(report, tmp_path):
    stored = Stored(type="wall", seconds=1).then(30, "early").then(10, "main")
    for _ in range(3):
        stored.then(2, "main", at(5, "f")).then(2, "main", at(6, "f"))
    stored.then(10, "main").write(tmp_path / "a.pb.gz")
    found = calls(report, "a.pb.gz", "--calls", "early|f")

    assert [(call["name"], call["cut"]) for call in found] == [("early", True), ("f", False)]
    text = report("a.pb.gz", "--calls", "f").stdout
    assert "back to an earlier line 2 times: a loop, or several calls in a row" in text


def test_a_name_is_preferred_to_a_part_of_a_text(report, tmp_path):
    stored = Stored(type="wall").then(4, "handle_all", "View.handle").then(2, "handle_all")
    stored.write(tmp_path / "a.pb.gz")

    assert timed(report, "a.pb.gz", "--calls", "handle") == [("View.handle", 0, 4)]
    both = "a.pb.gz", "--calls", "handl", "--slower-than", "10ms"
    assert timed(report, *both) == [("handle_all", 0, 6), ("View.handle", 0, 4)]
    assert sum(report.stacks(*both).values()) == 6
    assert "matches --calls 'Handle'" in report("a.pb.gz", "--calls", "Handle").stderr


def test_filters_choose_among_calls_and_do_not_split_them(report, tmp_path):
    stored = Stored(type="wall")
    for route in "/a", "/b":
        stored.then(3, "f", "query", state="sleeping", route=route)
        stored.then(5, "f", "render", state="running", route=route)
        stored.then(2, "f", "query", state="sleeping", route=route).then(1, "idle")
    stored.write(tmp_path / "a.pb.gz")
    filters = "--where", "route=/b", "--where", "state!=running"

    (call,) = calls(report, "a.pb.gz", "--calls", "f", *filters)
    assert (call["start"], call["duration"], call["labels"]["route"]) == (0.11, 0.1, "/b")
    assert call["did"] == [{"frames": ["query (srv/app.py:1)"], "state": "sleeping", "total": 0.05}]


def test_a_call_goes_on_from_one_profile_to_the_next(report, tmp_path):
    Stored(type="wall", seconds=1).then(70, "idle").then(30, "f").write(tmp_path / "a.pb.gz")
    later = Stored(START + 1, type="wall", seconds=1).then(20, "f").then(80, "idle")
    later.write(tmp_path / "b.pb.gz")

    assert timed(report, "a.pb.gz", "b.pb.gz", "--calls", "f") == [("f", 70, 50)]


def test_steps_of_different_tasks_are_no_block(report, tmp_path):
    stored = Stored(type="wall").then(40, RUN, "step", state="running")
    stored.then(50, SELECT, state="sleeping").write(tmp_path / "threads.pb.gz")
    for turn in range(8):
        task = {"task": f"Task-{turn % 2}", "state": "running"}
        stored.then(5, "[task]", after=5 * bool(turn), **task)
    stored.write(tmp_path / "tasks.pb.gz")

    assert timed(report, "threads.pb.gz", "--blocking", "100ms") == [("step", 0, 40)]
    assert "unless --tasks shows two" in report("threads.pb.gz", "--blocking", "100ms").stdout
    assert len(calls(report, "tasks.pb.gz", "--blocking", "50ms")) == 8
    quiet = report("tasks.pb.gz", "--blocking", "100ms")
    assert "No event loop was seen to be blocked for 100 ms" in quiet.stdout
    assert quiet.stderr == ""


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--calls price", "--calls needs the time of each sample"),
        ("--blocking 100ms", "--blocking needs the time of each sample"),
        ("--slower-than 1s", "needs --calls"),
        ("--calls price --blocking 1s", "one question at a time"),
        ("--calls price -o a.svg", "for text and JSON"),
        ("--calls price --diff-until 1h", "can't be compared"),
        ("--blocking 0", "a time above zero"),
    ],
)
def test_what_cannot_be_answered(report, options, reason):
    assert reason in report.error(TESTS / "data/format-1.pb.gz", *options.split(), status=2)
