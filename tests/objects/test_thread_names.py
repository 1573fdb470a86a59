"""Threads go by the names that Python has for them."""

import pytest

from harness import matrix
from harness.host import Host

AS_SHOWN = {"hostile": "a:b\ufffd\ufffd[1m", "huge": "x" * 256}


@pytest.fixture(scope="module")
def named(request):
    """For each interpreter, what its threads reported and the part of the profile that is theirs."""
    reports = {}
    with Host() as host:
        recording = host.record()
        for python in matrix.interpreters_wanted(request):
            host.introduce(python)
            workload = host.start(python, "named_threads.py").wait_for_line("all worked")
            reports[python] = {report["case"]: report for report in workload.reports}
        return reports, recording.stop()


def test_every_sample_of_a_thread_has_its_python_name(named, python):
    reports, profile = named
    cases = {case: report for case, report in reports[python].items() if "name" in report}

    assert len(cases) == 12
    assert {
        case: profile.labelled(tid=report["tid"]).under("work").label_values("thread")
        for case, report in cases.items()
    } == {case: {AS_SHOWN.get(case, report["name"])} for case, report in cases.items()}


def test_a_thread_that_threading_does_not_know_keeps_the_kernels_name(named, python):
    reports, profile = named
    names = profile.labelled(tid=reports[python]["unknown"]["tid"]).label_values("thread")

    assert "from-the-kernel" in names
    assert not names & {report.get("name") for report in reports[python].values()}
