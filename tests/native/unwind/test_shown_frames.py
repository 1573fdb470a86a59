"""The flags that choose frames, and what is shown where the native stack ends early."""

from itertools import groupby

import pytest
from stacks import MOST, assert_chain, build_relay, native_host, native_losses, of

from harness import interpreters
from harness.retake import statistical

PYTHON = ["<module>", "main", "in_c", "outer", "outer.<locals>.middle", "inner", "ends_in_c"]
EVAL = "_PyEval_EvalFrameDefault"


@pytest.fixture(scope="module")
def play():
    with native_host() as host:
        python = interpreters.named("debian")
        env = build_relay(host, python)

        def play(scene, *options):
            recording = host.record(*options)
            host.introduce(python)
            workload = host.run(python, "mixed.py", scene, env=env)
            return of(recording.stop(), workload), workload.reports[0]["seconds"]

        yield play


def time_of(profile, condition):
    return profile.where(condition).seconds


def test_kernel_frames_are_at_the_leaf(play):
    profile, seconds = play("in_kernel")
    reads = profile.under("reading").under("do_syscall_64")

    for sample in reads.samples:
        kinds = [kind for kind, _ in groupby(frame.kind for frame in sample.frames)]
        assert kinds[-7:] == ["python", "native"] * 3 + ["kernel"], sample.names
    with statistical:
        assert reads.seconds > 0.3 * seconds, profile


@pytest.mark.parametrize("flag", ["--python-only", "--python_only"])
def test_python_only(play, flag):
    profile, seconds = play("in_c", flag)

    assert {f.kind for s in profile.samples for f in s.frames} <= {"python", "marker"}
    with statistical:
        assert time_of(profile, lambda s: s.names == tuple(PYTHON)) >= MOST * seconds, profile


def test_python_only_keeps_the_time_of_native_threads(play):
    profile, seconds = play("thread", "--python-only")

    with statistical:
        assert time_of(profile, lambda s: s.names == ("[native]",)) >= MOST * seconds, profile


def test_interpreter_frames(play):
    profile, seconds = play("in_c", "--interpreter-frames")
    burning = profile.under("burn")
    called_back = ["relay_call", "pass_on", EVAL]
    expected = [EVAL, *PYTHON[:4], *called_back, *PYTHON[4:6], *called_back, PYTHON[6], "burn"]

    for sample in burning.samples:
        assert [name for name in sample.names if name in expected] == expected
        assert sample.names[0] == "_start"
    with statistical:
        assert burning.seconds >= MOST * seconds


def test_hide_library(play):
    profile, seconds = play("in_c", "--hide-library", "rel*")

    assert_chain(profile, PYTHON, seconds)
    assert not any("relay" in f.library for s in profile.samples for f in s.frames)
    assert any("libc" in f.library for s in profile.samples for f in s.frames)


def test_no_lines(play):
    profile, seconds = play("in_c", "--no-lines")

    assert {frame.line for sample in profile.samples for frame in sample.frames} == {0}
    with statistical:
        assert profile.under("burn").seconds >= MOST * seconds


def test_a_jit_with_frame_pointers(play):
    profile, seconds = play("jit")

    def is_right(sample):
        return sample.names[: sample.names.index("burn") - 1][-2:] == ("elsewhere", "relay_burn")

    with statistical:
        assert time_of(profile.under("burn"), is_right) >= MOST * seconds, profile


def test_a_failure_is_marked_and_counted_and_keeps_the_python_frames(play):
    profile, seconds = play("bare jit")
    burning = profile.under("burn")

    assert {s.names[:4] for s in burning.samples} == {(*PYTHON[:2], "elsewhere", "[unknown]")}
    assert native_losses(profile)["native_rules"] >= burning.count
    with statistical:
        assert native_losses(profile)["native_rules"] <= burning.count + 10
        assert burning.seconds >= MOST * seconds


def test_a_signal_handler_on_a_stack_of_its_own(play):
    profile, seconds = play("signal stack")
    burning = profile.under("burn")

    assert {s.names[:4] for s in burning.samples} == {(*PYTHON[:2], "elsewhere", "[unknown]")}
    assert burning.under("on_signal").count == burning.count
    assert native_losses(profile)["native_cut"] >= burning.count
    with statistical:
        assert burning.seconds >= MOST * seconds


def test_a_stack_larger_than_the_copy(play):
    profile, seconds = play("deep")
    burning = profile.under("burn")
    start = (*PYTHON[:2], "elsewhere", "[unknown]", "descend", "descend")

    assert {sample.names[:6] for sample in burning.samples} == {start}
    assert native_losses(profile)["native_cut"] >= burning.count
    with statistical:
        assert burning.seconds >= MOST * seconds


def test_one_frame_larger_than_the_copy(play):
    profile, seconds = play("huge frame")

    assert_chain(profile, [*PYTHON[:2], "elsewhere", "relay_burn", "with_huge_frame"], seconds)
    assert {sample.names[0] for sample in profile.under("burn").samples} == {"__libc_start_main"}
