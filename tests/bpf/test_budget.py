"""What a sample may read. How long that takes is for tests/bench/sample_time.py to show."""

import pytest
from costly_programs import WORKLOADS, start

from harness import interpreters
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.retake import statistical


def record_costly(host, python, shape):
    program = start(host, python, "costly.py", shape)
    recording = host.record("-p", program.pid, "--python-only", hz=199)
    program.tell().finish()
    return recording.finish(), program.reports


@interpreters.only("3.9", "debian", "3.14")
def test_a_stack_that_takes_too_long_keeps_its_leaf_end_and_is_counted(host, python):
    profile, [report] = record_costly(host, python, "long names")

    truth = [name for name, _, _ in report["stack"]]
    cut = profile.under("[truncated]").under("spin")
    assert profile.losses["read_budget"] >= profile.under("[truncated]").count >= cut.count > 0
    assert "python_depth" not in profile.losses
    for sample in cut.samples:
        callers = [name for name in sample.names[1:] if name != "[unknown]"]
        callers = callers[: callers.index("work")]
        assert callers == truth[len(truth) - len(callers) :]


@interpreters.only("3.9", "debian", "3.14")
def test_a_deep_recursion_through_several_functions_is_within_the_budget(host, python):
    profile, reports = record_costly(host, python, "recursion")

    whole = profile.where(lambda sample: "[truncated]" not in sample.names)
    Ledger(whole, reports).assert_no_wrong_stack()
    with statistical:
        assert whole.under("spin").count >= 0.95 * profile.under("spin").count > 0


def test_a_search_that_would_never_end_is_cut_and_its_time_kept(host):
    program = start(host, DEBIAN, "costly.py", "ring")

    profile = host.record("-p", program.pid, "-d", 1, hz=199).finish()

    assert profile.losses["read_budget"] == profile.under("pthread_spin_lock").count > 0
    with statistical:
        assert profile.seconds == pytest.approx(profile.accounted, rel=0.15)


def test_a_process_that_is_slow_to_read_leaves_wall_rounds_for_the_others(host):
    start(host, DEBIAN, "costly.py", "idle ring")
    recording = host.record("--mode", "wall", hz=19)

    host.run(DEBIAN, "-c", "import time\ndef nap(): time.sleep(2)\nnap()")

    profile = recording.stop()
    assert profile.losses["read_budget"] > 0
    with statistical:
        assert profile.under("nap").seconds == pytest.approx(2, rel=0.25)


@interpreters.only("2.7", "3.6", "debian", "3.14")
def test_threads_are_found_behind_a_crowd_also_after_having_no_state(host, python):
    host.compile(WORKLOADS / "libcaller.c", "libcaller.so", "-shared", "-fPIC")
    program = start(host, python, "old_and_new.py", 1000)

    recording = host.record("-p", program.pid)
    reports = program.tell().finish().reports

    assert len(reports) == 3
    Ledger(recording.finish(), reports).assert_each_within(0.05)
