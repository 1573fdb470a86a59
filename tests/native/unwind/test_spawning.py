"""Children that run in their parent's memory until they exec, on its stack or on a new one."""

import pytest
from stacks import is_whole, native_host, native_losses, run_profiled

from harness import interpreters
from harness.retake import statistical

ON_A_NEW_STACK = {"through_ctypes", "posix_spawn", "failing", "system", "spawned_subprocess"}


@pytest.fixture(scope="module")
def recorded():
    """The profile, and for each interpreter the range of PIDs that it and its children had."""
    pids = {}
    with native_host() as host:
        recording = host.record()
        for python in interpreters.present():
            host.introduce(python)
            first = host.run(python, "spawning.py").pid
            pids[python] = range(first, host.run("true").pid)
        return recording.stop(), pids


def test_a_child_has_no_thread_name_to_lose(host):
    program = "import os, truth; truth.spin(0.3); [os.system('') for _ in range(100)]"
    profile, workload = run_profiled(host, interpreters.DEBIAN, "-c", program)
    children = profile.under("<module>").label_values("pid") - {workload.pid}

    with statistical:
        assert len(children) > 10
        assert profile.losses["thread_name"] <= 1


def test_nothing_is_out_of_order(recorded):
    profile, _ = recorded

    assert profile.under("through_ctypes").count
    assert "native_order" not in native_losses(profile)


def test_a_child_is_under_the_call_that_started_it(recorded, python):
    profile, pids = recorded
    parent = profile.labelled(pid=pids[python][0]).under("main")
    children = profile.where(lambda s: s.labels["pid"] in pids[python][1:]).under("main")
    spawned = children.where(lambda sample: sample.frames[0].kind == "python")

    assert spawned.count
    for sample in spawned.samples:
        assert sample.names[:2] == ("<module>", "main"), sample.names
        assert sample.names[2] in ON_A_NEW_STACK, sample.names
    for sample in spawned.where(is_whole).samples:
        assert "/libc." in sample.frames[len(sample.python)].library, sample.names
    broken = [each.where(lambda sample: not is_whole(sample)) for each in (parent, children)]
    with statistical:
        assert sum(each.count for each in broken) <= 0.03 * (parent.count + children.count), broken
