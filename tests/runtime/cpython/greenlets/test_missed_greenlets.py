"""Greenlets that are found late, or not at all, are counted."""

import time

import pytest
from greenlet_beds import IS_LONG, NEWEST, TASKS, is_greenlet

from harness.beds import long_form
from harness.retake import statistical

HZ = 99


@long_form(IS_LONG)
def test_new_greenlets_beside_a_large_heap_are_found_or_counted(host):
    workload = NEWEST.start(host, "large_heap").wait_for_line("ready")
    recording = host.record(*TASKS, "--python-only", hz=HZ).hurry()
    time.sleep(0.6)  # for the first search, and the rest that follows it
    [report] = workload.tell().wait_until(lambda: workload.reports)
    profile = recording.stop()
    found, lost = profile.under("late").seconds, profile.losses["greenlet_unread"] / HZ

    print(found, lost, report["waited"])
    with statistical:
        assert found >= 0.7 * report["waited"]
        assert found + lost == pytest.approx(report["waited"], rel=0.2)


def test_a_heap_that_cannot_be_searched_and_a_query_without_a_task(host):
    """Each has a loss of its own, so they share a recording."""
    NEWEST.start(host, "taskless_query").wait_for_line("ready")
    workload = NEWEST.start(host, "greenlet_crowd", 3, 3).wait_for_line("ready")
    pagemaps = [f"/proc/{workload.pid}{task}/pagemap" for task in ("", f"/task/{workload.pid}")]
    for pagemap in pagemaps:
        host.run("mount", "--bind", "/dev/null", pagemap)
    profile = host.record(*TASKS, "-d", "0.2", hz=HZ).finish()

    assert not profile.where(is_greenlet).count
    assert profile.losses["greenlet_list"] > 0
    assert profile.losses["greenlet_unread"] > 0


def test_a_thread_whose_state_is_not_found(host):
    (host.folder / "local.c").write_text("__thread char local[4096];\n")
    host.compile("local.c", "local.so", "-shared", "-fPIC")
    NEWEST.start(host, "many_libraries").wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "0.4", hz=HZ).finish()

    assert profile.under("pause").count
    assert not profile.where(is_greenlet).count
    assert profile.losses["greenlet_list"] > 0
