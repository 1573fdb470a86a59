"""The GIL's holder, and the garbage collector."""

import pytest

from harness import interpreters, matrix
from harness.retake import statistical

holders = matrix.recording("gil_bound.py", 0.4, "and one without", flags=("--mode", "gil"))
garbage = matrix.recording("garbage.py")


@interpreters.where(lambda python: not python.free_threaded)
def test_gil_mode_has_the_holders_time_alone(holders, python):
    ledger = holders(python)
    profile = ledger.whole_profile.labelled(pid=ledger.reports[0]["pid"])
    cpu = sum(report["cpu"] for report in ledger.reports)

    assert profile.sample_types[1] == ("gil", "nanoseconds")
    # Handing over the GIL takes CPU time too, and 2.7 does that every 100 instructions.
    least = 0.2 if python.version == (2, 7) else 0.7
    with statistical:
        assert least * cpu < profile.under("contend").seconds < 1.05 * cpu, profile
        assert profile.under("let_go").seconds < 0.1 * cpu, profile


@interpreters.where(lambda python: python.free_threaded)
@pytest.mark.parametrize("gil", [0, 1])
def test_a_build_without_a_gil_is_said_to_have_none(host, python, gil):
    recording = host.record("--mode", "gil", "--", python, "-X", f"gil={gil}", "busy.py", 0.2)
    profile = recording.finish()
    warned = any("no GIL" in warning for warning in recording.brood.messages("warning"))

    assert warned == (not gil)
    assert bool(profile.under("busy").count) == gil
    with statistical:
        assert profile.under("busy").seconds == pytest.approx(0.2 * gil, abs=0.03)


@interpreters.where(lambda python: python.version >= (3, 9))
def test_gc_belongs_to_the_thread_that_collects(garbage, python):
    ledger = garbage(python)
    (report,) = ledger.reports
    profile = ledger.whole_profile.labelled(pid=report["pid"])

    collecting = profile.where(lambda sample: sample.names[-2:] == ("collect", "[gc]"))
    # Without a GIL, the parts that run beside other threads are not marked.
    least = 0.6 if python.free_threaded else 0.9
    assert profile.under("let_go").count > 0
    assert profile.under("let_go").under("[gc]").count == 0
    with statistical:
        assert least < collecting.seconds / report["seconds"] < 1.05, profile
        assert (
            profile.under("meanwhile").under("[gc]").count < 0.02 * profile.under("meanwhile").count
        )


def test_gc_in_wall_time(host):
    recording = host.record("--mode", "wall", "--", interpreters.DEBIAN, "garbage.py", hz=499)
    profile = recording.finish()

    assert profile.under("let_go").count > 0
    assert profile.under("let_go").under("[gc]").count == 0
    with statistical:
        assert profile.under("collect").under("[gc]").labelled(state="running").seconds > 0.12
