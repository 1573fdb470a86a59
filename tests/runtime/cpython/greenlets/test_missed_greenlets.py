"""The search of a large heap. Greenlets that it finds late, or not at all, are counted."""

import signal

import pytest
from greenlet_beds import NEWEST, TASKS

from harness.host import Host
from harness.retake import statistical

HZ = 99


@pytest.fixture(scope="module")
def large_heap():
    """The profile, the seconds waited in the waves, and those for which brood was stopped."""
    with Host() as host:
        workload = NEWEST.start(host, "large_heap").wait_for_line("ready")
        recording = host.record(*TASKS, "--python-only", hz=HZ).hurry()
        workload.tell().wait_until(lambda: workload.reports)
        recording.brood.signal(signal.SIGSTOP)
        workload.tell().wait_until(lambda: len(workload.reports) == 2)
        recording.brood.signal(signal.SIGCONT)
        return recording.stop(), *(report["waited"] for report in workload.reports)


def test_new_greenlets_beside_a_large_heap_are_found_or_counted(large_heap):
    profile, waited, _ = large_heap
    found, lost = profile.under("late").seconds, profile.losses["greenlet_unread"] / HZ

    print(f"{found / waited:.3f} found, {lost / waited:.3f} lost", dict(profile.losses))
    with statistical:
        assert found >= 0.9 * waited
        assert found + lost == pytest.approx(waited, rel=0.05)


def test_a_late_round_stands_only_for_what_has_not_changed(large_heap):
    profile, _, stopped = large_heap
    found, lost = profile.under("unseen").seconds, profile.losses["task_late"] / HZ

    with statistical:
        assert found < 0.5 * stopped
        assert lost > 0.25 * stopped
        assert profile.under("steady").seconds == pytest.approx(profile.duration_ns / 1e9, rel=0.05)


def test_a_search_makes_no_forked_worker_copy_its_pages(host):
    workload = NEWEST.start(host, "shared_heap").wait_for_line("ready")
    dump = host.run(host.brood, "dump", "--tasks", "--children", workload.pid)
    [report] = workload.tell().finish().reports

    assert report["copied_kib"] < 8000
    assert "parks (" in dump.stdout
