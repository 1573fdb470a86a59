"""Time goes to the right function, with the right callers, on every interpreter."""

import os

from harness import interpreters, matrix
from harness.interpreters import DEBIAN
from harness.ledger import Ledger

split = matrix.recording("split.py")
python_only = matrix.recording("split.py", flags=["--python-only"])
gil_released = matrix.recording("gil_released.py")
same_function = matrix.recording("same_function.py")


def test_a_50_30_20_split_in_two_threads(split, python):
    ledger = split(python)

    functions = sorted(stack[-1][0] for stack in ledger.true)
    assert functions == sorted(2 * [python.qualified("Ledger.settle"), "audit", "archive"])
    ledger.assert_each_within(0.05)


def test_frames_while_the_gil_is_released(gil_released, python):
    gil_released(python).assert_each_within(0.05)


@interpreters.only("debian", "3.12", "3.13t", "3.14t")
def test_threads_that_run_one_function_at_once(same_function, python):
    ledger = same_function(python)

    assert len(ledger.profile.label_values("tid")) == 3
    ledger.assert_each_within(0.05)


@interpreters.only("debian", "2.7", "3.14t")
def test_python_only_has_the_same_python_frames_and_no_others(python_only, python):
    ledger = python_only(python)

    kinds = {
        frame.kind for sample in ledger.profile.under("spin").samples for frame in sample.frames
    }
    assert kinds == {"python"}
    ledger.assert_each_within(0.05)


def test_waiting_for_a_core_is_not_cpu_time(host):
    core = max(os.sched_getaffinity(0))
    recording = host.record()
    host.introduce(DEBIAN)
    rivals = [host.start("taskset", "-c", core, DEBIAN, "busy.py", 0.3) for _ in range(4)]
    reports = [rival.finish().reports for rival in rivals]
    profile = recording.stop()

    for report in reports:
        Ledger(profile, report).assert_each_within(0.05)


def test_every_cpu_is_sampled(host):
    recording = host.record()
    host.introduce(DEBIAN)
    cores = sorted(os.sched_getaffinity(0))
    runs = [host.start("taskset", "-c", core, DEBIAN, "busy.py", 0.2) for core in cores]
    reports = [run.finish().reports for run in runs]
    profile = recording.stop()

    for report in reports:
        Ledger(profile, report).assert_each_within(0.05)
