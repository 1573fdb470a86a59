"""asyncio tasks, against the interpreter's own view of them and their own clocks."""

import json
import re

import pytest

from harness import beds, folded, interpreters, matrix
from harness.host import Host
from harness.retake import statistical

TASKS = ("--mode", "wall", "--tasks")
# The build for musl lacks the modules that asyncio needs.
with_asyncio = interpreters.where(lambda each: each.version >= (3, 10) and each.name != "musl")


def shown(name):
    return name.replace(";", ":").replace("\033", "\ufffd")


def stacks_of(profile):
    return {tuple((frame.name, frame.line) for frame in s.frames) for s in profile.samples}


class Scene:
    """A run of tasks.py, in which nothing moves any more."""

    def __init__(self, workload):
        self.second_thread, self.report = workload.wait_for_line("all waiting").reports
        assert len(self.report["stacks"]) >= 16

    def look_at(self, profile):
        self.whole = profile
        self.profile = profile.labelled(pid=self.report["pid"])

    def task(self, name):
        return self.profile.labelled(task=shown(name))

    def check_stacks(self):
        expected = self.report["stacks"]
        assert {name: stacks_of(self.task(name)) for name in expected} == {
            name: {tuple((shown(function), line) for function, line in stack)}
            for name, stack in expected.items()
        }


def record_scenes(host, *commands):
    workloads = [host.start(*command) for command in commands]
    scenes = [Scene(workload) for workload in workloads]
    profile = host.record(*TASKS, "-d", "0.5", hz=49).finish()
    for scene in scenes:
        scene.look_at(profile)
    return scenes


@pytest.fixture(scope="module")
def scenes(request):
    pythons = matrix.interpreters_wanted(request)
    with Host() as host:
        commands = [(python, "tasks.py") for python in pythons]
        return dict(zip(pythons, record_scenes(host, *commands), strict=True))


@with_asyncio
def test_waiting_tasks_has_its_await_chain_below_those_that_await_it(scenes, python):
    scenes[python].check_stacks()


@with_asyncio
def test_the_tasks_are_those_of_running_loops_that_await_no_other(scenes, python):
    scene = scenes[python]
    names = scene.profile.label_values("task") - {None, *map(shown, scene.report["stacks"])}
    numbered = {name for name in names if name.removeprefix("Task-").isdigit()}

    assert len(numbered) == 2
    assert names - numbered in ({"blocking", "deadlocked 1"}, {"blocking", "deadlocked 2"})
    assert scene.profile.under("[task deadlocked 1]").under("[task deadlocked 2]").count
    assert scene.whole.labelled(pid=scene.report["child"]).label_values("task") == {None}


@with_asyncio
def test_a_task_has_a_state_and_its_loops_thread(scenes, python):
    scene = scenes[python]
    states = {"blocking": "running", "not started": "runnable", "sleeping": "sleeping"}
    elsewhere = scene.task("in another thread")

    assert {name: scene.task(name).label_values("state") for name in states} == {
        name: {state} for name, state in states.items()
    }
    assert {s.names for s in scene.task("blocking").samples} == {("[task blocking]",)}
    assert scene.profile.under("blocks").label_values("task") == {None}
    assert scene.task("sleeping").label_values("thread") == {"MainThread"}
    assert elsewhere.label_values("thread") == {"second"}
    assert elsewhere.label_values("tid") == {scene.second_thread["tid"]}


def test_uvloop(host):
    python = beds.BEDS / "venv/bin/python"
    [scene] = record_scenes(host, (python, "tasks.py", "uvloop"))
    scene.check_stacks()


@pytest.fixture(scope="module")
def times(request):
    pythons = matrix.interpreters_wanted(request)
    with Host() as host:
        runs = {python: host.start(python, "task_times.py") for python in pythons}
        for run in runs.values():
            run.wait_for_line("ready")
        recording = host.record(*TASKS, hz=99)
        recording.hurry()
        for run in runs.values():
            run.tell()
        reports = {python: run.wait_for_line("done").reports for python, run in runs.items()}
        return reports, recording.stop()


@with_asyncio
def test_tasks_that_await_for_two_seconds_and_one_show_those_times(times, python):
    reports, profile = times
    assert len(reports[python]) == 2
    for report in reports[python]:
        found = profile.labelled(pid=report["pid"]).under(report["name"])
        with statistical:
            assert found.under("main").under("sleep").seconds == pytest.approx(
                report["seconds"], rel=0.05, abs=0.1
            )


@interpreters.only("debian")
def test_a_thread_keeps_its_own_time_beside_that_of_its_tasks(times, python):
    reports, profile = times
    _, slow = reports[python]
    process = profile.labelled(pid=slow["pid"])
    own = process.where(lambda sample: "task" not in sample.labels)

    assert not own.under("[task]").count
    assert process.under("[task]").count == process.count - own.count > 0
    with statistical:
        assert own.under("run").seconds == pytest.approx(slow["seconds"], rel=0.05, abs=0.1)


def listed(text, function):
    """The total in seconds that a list of hot functions has for one."""
    return float(re.search(rf"% +([\d.]+) s +(\d+% +)?{function} \(", text)[1])


def test_a_function_that_blocks_the_loop_is_counted_once(host):
    workload = host.start(interpreters.DEBIAN, "blocked_loop.py").wait_for_line("ready")
    outputs = ("-o", "run.txt", "-o", "run.folded", "-o", "run.trace.json")
    recording = host.record(*TASKS, *outputs, "-p", workload.pid, hz=199)
    recording.hurry()
    true = {r["name"]: r["seconds"] for r in workload.tell().wait_for_line("done").reports}
    profile = recording.stop()
    text, lines = (
        (host.folder / "run.txt").read_text(),
        folded.read(host.folder / "run.folded", 199),
    )
    events = json.loads((host.folder / "run.trace.json").read_text())["traceEvents"]

    assert true.keys() == {"sleeps", "computes", "awaits"}
    assert profile.under("sleeps").label_values("task") == {None}
    assert profile.under("awaits").labelled(task="handler").count
    for name, seconds in true.items():
        slices = (event for event in events if event["name"].startswith(f"{name} ("))
        found = {
            "pprof": profile.under(name).seconds,
            "folded": lines.under(name).seconds,
            "trace": sum(event["dur"] for event in slices) / 1e6,
            "text": listed(text, name),
        }
        with statistical:
            assert found == pytest.approx(dict.fromkeys(found, seconds), rel=0.15), name
    with statistical:
        assert profile.labelled(task="handler").under("main").seconds == pytest.approx(
            sum(true.values()), rel=0.15
        )
        assert listed(recording.brood.stderr, "computes") == pytest.approx(
            true["computes"], rel=0.15
        )


@interpreters.only("3.10", "3.12", "3.15", "3.14t")
def test_tasks_that_come_and_go_never_show_a_wrong_stack(host, python):
    workload = host.start(python, "task_churn.py").wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "1", hz=499).finish()
    workload.tell().finish()
    tasks = profile.where(lambda sample: sample.labels.get("task", "").startswith(("red", "blue")))

    assert tasks.under("red_child").count
    assert tasks.under("blue_child").count
    for sample in tasks.samples:
        colour = sample.labels["task"].split()[0]
        ours = [f.name for f in sample.frames if f.file.endswith("churn.py") or not f.file]
        parent, child = (
            rf"\[task {colour} parent\];{colour}_parent",
            rf"\[task {colour} child\];{colour}_child(;{colour}_step(;{colour}_work)?)?",
        )
        if sample.labels["state"] == "running":
            stacks = rf"\[task {colour} parent\]|({parent};)?\[task {colour} child\]"
        else:
            stacks = rf"{parent}|({parent};)?{child}"
        assert re.fullmatch(stacks, ";".join(ours)), sample


def test_tasks_that_are_nested_too_deeply_keep_their_leaf_end(host):
    host.start(interpreters.DEBIAN, "many_tasks.py", "nested", 1500).wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "0.3", hz=49).finish()
    [names] = {sample.names for sample in profile.labelled(task="innermost").samples}

    assert len(names) == 2048
    assert names[0] == "[truncated]"
    assert names[-4:] == ("nested", "[task innermost]", "nested", "idle")
    assert profile.losses["python_depth"] > 0


def test_an_await_chain_that_is_too_long_says_so_at_its_leaf(host):
    host.start(interpreters.DEBIAN, "many_tasks.py", "deep", 1100).wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "0.3", hz=49).finish()
    stacks = {sample.names for sample in profile.under("[task]").samples}

    assert stacks == {("[task]", "main", *["deep"] * 1023, "[unknown]")}
    assert profile.losses["python_depth"] > 0


def test_dump_waits_for_as_many_tasks_as_it_may_show(host):
    python = interpreters.named("3.14")
    workload = host.start(python, "many_tasks.py", "flat", 100_100).wait_for_line("ready")
    dump = host.run(host.brood, "dump", "--tasks", "--pids", workload.pid)

    assert dump.stdout.count("\n  Task ") == 100_000
    assert "100,000" in dump.messages("warning")[0]


@with_asyncio
def test_dump_lists_every_task(host, python):
    scene = Scene(host.start(python, "tasks.py"))
    dump = host.run(host.brood, "dump", "--tasks", "--json", "--pids", scene.report["pid"])
    [process] = json.loads(dump.stdout)["processes"]
    tasks = {task["name"]: task for task in process["tasks"]}

    assert {thread["name"] for thread in process["threads"]} == {"MainThread", "second"}
    assert {"awaits", "waits", "deadlocked 1", "deadlocked 2", "twin", "twin #2"} <= set(tasks)
    assert tasks["blocking"]["state"] == "running"
    assert [f["name"] for f in tasks["blocking"]["frames"]] == ["blocks", "main", "[task blocking]"]
    for name, stack in scene.report["stacks"].items():
        frames = tasks[shown(name)]["frames"][::-1]
        assert [(f["name"], f["line"] or 0) for f in frames] == [(shown(f), n) for f, n in stack]


def test_tasks_need_wall_time(host):
    brood = host.run(host.brood, "record", "--tasks", status=2)
    assert "--mode wall" in brood.messages("error")[0]


def test_an_interpreter_that_is_too_old_is_named_once(host):
    host.start(interpreters.named("3.9"), "-c", "import truth; truth.pause()").wait_for_line(
        "ready"
    )
    recording = host.record(*TASKS, "-d", "0.3", hz=99)

    assert recording.finish().label_values("task") == {None}
    [warning] = recording.brood.messages("warning")
    assert "Python 3.9" in warning
