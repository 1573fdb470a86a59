"""Thread names and asyncio tasks, which are read from PyPy's objects, against its own view."""

import json
import re

import pytest
from pypy_beds import ANY, DEBIAN, NEWEST, PYTHON_2, change_library, only
from test_pypy_builds import edit_listing

from harness.ledger import assert_sampled
from harness.retake import statistical

TASKS = ("--mode", "wall", "--tasks")
AS_SHOWN = {"hostile": "a:b\ufffd\ufffd[1m", "huge": "x" * 256}


def dump(host, *options):
    return json.loads(host.run(host.brood, "dump", "--json", *options).stdout)["processes"]


@only(NEWEST, PYTHON_2, since=ANY)
def test_threads_have_pythons_names(host, pypy):
    recording = host.record()
    host.introduce(pypy)
    reports = host.start(pypy, "named_threads.py").wait_for_line("all worked").reports
    profile = recording.stop()
    names = {r["tid"]: AS_SHOWN.get(r["case"], r["name"]) for r in reports if "name" in r}
    [unknown] = [report["tid"] for report in reports if "name" not in report]
    dumped = {t["tid"]: t["name"] for process in dump(host) for t in process["threads"]}

    assert len(names) == 12
    assert dumped == names | {unknown: "from-the-kernel"}
    work = profile.under("work").samples
    assert_sampled({(s.labels["tid"], s.labels["thread"]) for s in work}, set(names.items()))


@only(NEWEST)
def test_a_short_thread_has_its_own_name_or_is_counted_as_lost(host, pypy):
    recording = host.record()
    host.introduce(pypy)
    reports = host.run(pypy, "brief_threads.py").reports
    profile = recording.stop()
    names = {r["name"]: profile.labelled(tid=r["tid"]).label_values("thread") for r in reports}
    nameless = [name for name, found in names.items() if found - {name}]

    assert all(names[name] == {"pypy3"} for name in nameless)
    assert len(nameless) <= profile.losses["thread_name"]
    with statistical:
        assert len(nameless) < len(names) / 2


@only(NEWEST)
def test_a_build_whose_objects_are_not_as_listed_loses_names_and_tasks_alone(host, pypy):
    change_library(
        host, pypy, edit_listing, b"inst__length, inst__utf8", b"inst__utf8, inst__length"
    )
    host.start(pypy, "many_tasks.py", "flat", 1).wait_for_line("ready")

    recording = host.record(*TASKS, "-d", "0.2", hz=99)
    profile = recording.finish()

    names, tasks = recording.brood.messages("warning")
    assert "will show no thread names" in names
    assert "tasks can't be shown" in tasks
    assert profile.under("run").label_values("thread") == {"pypy3"}
    assert profile.label_values("task") == {None}
    assert profile.losses["thread_name"] == 1


@pytest.mark.parametrize("command", ["record", "dump"])
def test_without_coroutines_each_command_says_once_that_it_finds_no_tasks(host, command):
    for _ in range(2):
        host.start(PYTHON_2.require(), "-c", "import truth; truth.pause()").wait_for_line("ready")
    options = {
        "record": [*TASKS, "-d", "0.3", "-o", "out.pb.gz"],
        "dump": ["--tasks"],
    }

    [warning] = host.run(host.brood, command, *options[command]).messages("warning")
    assert re.search(r"process \d+ runs a PyPy whose tasks can't be shown", warning)


def shown(name):
    return name.replace(";", ":").replace("\033", "\ufffd")


@only(NEWEST, since=(3, 8))
def test_each_task_has_its_await_chain_below_those_that_await_it(host, pypy):
    second, report = host.start(pypy, "tasks.py").wait_for_line("all waiting").reports
    whole = host.record(*TASKS, "-d", "0.3", hz=49).finish()
    profile, expected = whole.labelled(pid=report["pid"]), report["stacks"]
    task = {name: profile.labelled(task=shown(name)) for name in [*expected, "blocking"]}
    others = profile.label_values("task") - {None, *map(shown, task)}
    states = {"blocking": "running", "not started": "runnable", "sleeping": "sleeping"}

    assert len(expected) >= 16
    for name, stack in expected.items():
        found = {tuple((f.name, f.line) for f in sample.frames) for sample in task[name].samples}
        assert found == {tuple((shown(function), line) for function, line in stack)}, name
    assert sorted(re.sub(r"\d+", "", name) for name in others) == ["Task-", "Task-", "deadlocked "]
    assert whole.labelled(pid=report["child"]).label_values("task") == {None}
    for name, state in states.items():
        assert task[name].label_values("state") == {state}
    assert task["in another thread"].label_values("thread") == {"second"}
    assert task["in another thread"].label_values("tid") == {second["tid"]}
    assert not whole.losses["task_unread"]
    assert not whole.losses["task_list"]

    [process] = dump(host, "--tasks", "--pids", report["pid"])
    [running] = [task for task in process["tasks"] if task["state"] == "running"]
    assert running["name"] == "blocking"
    assert [frame["name"] for frame in running["frames"]] == ["main", "[task blocking]"]


@only(DEBIAN, NEWEST, since=(3, 8))
def test_compiled_tasks_are_just_those_of_all_tasks(host, pypy):
    workload = host.start(pypy, "hot_tasks.py").wait_for_line("ready")
    [process] = dump(host, "--tasks")
    [report] = workload.tell().finish().reports
    waiting = [task for task in process["tasks"] if task["state"] != "running"]
    chains = [
        (task["name"], [[f["name"], f["line"]] for f in task["frames"][-2::-1]]) for task in waiting
    ]

    assert len(report["chains"]) == 60
    assert len(process["tasks"]) == 61
    assert sorted(chains) == sorted(report["chains"].items())


@only(NEWEST, since=(3, 8))
def test_tasks_that_come_go_and_move_never_show_a_wrong_stack(host, pypy):
    workload = host.start(pypy, "task_churn.py", 200000).wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "1", hz=499).finish()
    workload.tell().finish()
    tasks = profile.where(lambda sample: sample.labels.get("task", "").startswith(("red", "blue")))

    assert tasks.under("red_child").count
    assert tasks.under("blue_child").count
    for sample in tasks.samples:
        colour = sample.labels["task"].split()[0]
        ours = [f.name for f in sample.frames if f.file.endswith("churn.py") or not f.file]
        parent = rf"\[task {colour} parent\](;{colour}_parent)?"
        child = rf"\[task {colour} child\](;{colour}_child(;{colour}_step)?)?"
        assert re.fullmatch(rf"{parent}|({parent};)?{child}", ";".join(ours)), sample
    thread = profile.labelled(pid=workload.pid).where(lambda sample: "task" not in sample.labels)
    with statistical:
        assert tasks.seconds > 0.8 * 6 * thread.seconds


@only(NEWEST)
def test_many_tasks_and_a_chain_that_is_too_long(host, pypy):
    flat = host.start(pypy, "many_tasks.py", "flat", 2000).wait_for_line("ready")
    deep = host.start(pypy, "many_tasks.py", "deep", 1100).wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "0.3", hz=49).finish()
    chains = {s.names for s in profile.labelled(pid=deep.pid).under("[task]").samples}

    assert len(profile.labelled(pid=flat.pid).under("idle").label_values("task")) == 2000
    assert chains == {("[task]", "main", *["deep"] * 1023, "[unknown]")}


@only(NEWEST)
def test_a_dump_says_that_it_has_no_locals(host, pypy):
    hung = host.start(pypy, "deadlock.py").wait_for_line("ready")

    run = host.run(host.brood, "dump", hung.pid, "--merge", "--locals")

    assert "pay (" in run.stdout
    assert " = " not in run.stdout
    (warning,) = run.messages("warning")
    assert f"process {hung.pid} runs pypy, whose local variables --locals can't show" in warning
