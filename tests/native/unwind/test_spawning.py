"""Children that run in their parent's memory until they exec, on its stack or on a new one."""

import pytest
from stacks import is_whole, native_host, native_losses

from harness import interpreters
from harness.retake import statistical

ON_A_NEW_STACK = {"through_ctypes", "posix_spawn", "failing", "system", "spawned_subprocess"}
HAS_CTYPES = [python for python in interpreters.MATRIX if python != interpreters.MUSL]


@pytest.fixture(scope="module")
def recorded():
    """The profile, and for each interpreter the range of PIDs that it and its children had."""
    pids = {}
    with native_host() as host:
        recording = host.record()
        for python in filter(lambda python: python.path.exists(), HAS_CTYPES):
            host.introduce(python)
            first = host.run(python, "spawning.py").pid
            pids[python] = range(first, host.run("true").pid)
        return recording.stop(), pids


def test_nothing_is_out_of_order(recorded):
    profile, _ = recorded

    assert profile.under("through_ctypes").count
    assert "native_order" not in native_losses(profile)


@interpreters.where(lambda python: python in HAS_CTYPES)
def test_a_child_is_under_the_call_that_started_it(recorded, python):
    profile, pids = recorded
    parent = profile.labelled(pid=pids[python][0]).under("main")
    children = profile.where(lambda s: s.labels["pid"] in pids[python][1:]).under("main")
    spawned = children.where(lambda sample: sample.frames[0].kind == "python")

    assert spawned.count
    for sample in spawned.samples:
        assert sample.names[:2] == ("<module>", "main"), sample.names
        assert sample.names[2] in ON_A_NEW_STACK, sample.names
        assert "/libc." in sample.frames[len(sample.python)].library, sample.names
    for both in parent, children:
        with statistical:
            assert both.where(is_whole).count >= 0.97 * both.count > 0, both
