"""What the tests of containers ask of a profile."""

from dataclasses import replace

import pytest

from harness.ledger import Ledger
from harness.retake import statistical


def assert_all_time(profile, *workloads, margin=0.05):
    """The profile has all the workloads' time under the right stacks, and no other workload's.

    A container has PIDs of its own, so they are left out of the comparison.
    """
    nobody = {"pid": 0, "tid": 0}
    samples = [replace(sample, labels=nobody) for sample in profile.samples]
    reports = [report | nobody for workload in workloads for report in workload.reports]
    Ledger(replace(profile, samples=samples), reports).assert_each_within(margin)


def assert_accounted(profile):
    """The kernel's count is of the same processes as the samples."""
    assert profile.count > 0
    with statistical:
        assert profile.accounted == pytest.approx(profile.seconds, rel=0.25), profile


def release(*workloads):
    for workload in workloads:
        workload.tell()
    for workload in workloads:
        workload.finish()
