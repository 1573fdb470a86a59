"""Processes that are gone before brood can look at them still have their frames."""

import os

from harness import interpreters, matrix
from harness.retake import statistical

forked = matrix.recording("short_lived.py", "fork")
spawned = matrix.recording("short_lived.py", "spawn")
served = matrix.recording("short_lived.py", "forkserver")
executed = matrix.recording("short_lived.py", "exec")

python_3 = interpreters.where(lambda python: python.version >= (3, 0))


def check(ledger):
    assert len({report["pid"] for report in ledger.reports}) == 10
    ledger.assert_share_found(0.97)
    assert ledger.profile.under("task").label_values("process") == {"short_lived.py"}


@interpreters.every
def test_fork(forked, python):
    check(forked(python))


@python_3
def test_spawn(spawned, python):
    check(spawned(python))


@python_3
def test_forkserver(served, python):
    check(served(python))


def test_exec(executed, python):
    check(executed(python))


def test_brood_is_not_sampled_in_place_of_the_processes_that_wake_it(host):
    storm, cpus = host.compile("storm.c", "storm"), sorted(os.sched_getaffinity(0))
    found = used = 0
    for _ in range(4):  # each recording's timers have phases of their own
        recording = host.record(hz=499)
        used -= recording.brood.cpu_seconds()
        runs = [host.start("taskset", "-c", cpu, storm, 0.5) for cpu in cpus]
        for run in runs:
            run.finish()
        used += recording.brood.cpu_seconds()
        profile = recording.stop()
        found += profile.labelled(pid=recording.brood.pid).seconds
        assert all(profile.labelled(pid=run.pid).count for run in runs), profile

    with statistical:
        assert used / 4 < found < used + 0.03


def test_waking_brood_does_not_move_threads_out_of_the_way_of_its_ticks(host):
    """They would stay on the CPU that was just sampled, since brood takes the idle one."""
    recording = host.record("--", interpreters.DEBIAN, "thread_relay.py", 6, hz=499)
    profile = recording.finish()
    [report] = recording.brood.reports

    with statistical:
        assert profile.seconds > 0.96 * report["cpu"]
