"""What happens past the limits on greenlets. These run only in `make test-greenlets`."""

import pytest
from greenlet_beds import NEWEST, REFUSED, TASKS, is_greenlet


def test_a_stack_that_is_too_deep_keeps_its_leaf_end(host):
    NEWEST.start(host, "greenlet_crowd", 1, 1100).wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "0.2", hz=49).finish()

    assert {sample.names for sample in profile.where(is_greenlet).samples} == {
        ("[greenlet]", "[truncated]", *["recurses"] * 1024)
    }
    assert profile.losses["python_depth"] > 0


def test_dump_says_when_there_are_too_many(host):
    workload = NEWEST.start(host, "greenlet_crowd", 100_100, 1).wait_for_line("ready")
    dump = host.run(host.brood, "dump", "--tasks", "--pids", workload.pid)

    assert dump.stdout.count("[greenlet]") == 100_000 - 1  # main runs
    assert "100,000" in dump.messages("warning")[0]


@pytest.mark.parametrize("bed", REFUSED, ids=str)
def test_a_release_that_cannot_be_read_is_counted(host, bed):
    bed.start(host, "greenlet_crowd", 3, 3).wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "0.2", hz=49).finish()

    assert profile.under("pause").count
    assert profile.label_values("task") == {None}
    assert profile.losses["greenlet_list"] > 0


def test_a_thread_whose_state_is_not_found(host):
    (host.folder / "local.c").write_text("__thread char local[4096];\n")
    host.compile("local.c", "local.so", "-shared", "-fPIC")
    NEWEST.start(host, "many_libraries").wait_for_line("ready")
    profile = host.record(*TASKS, "-d", "0.4", hz=99).finish()

    assert profile.under("pause").count
    assert not profile.where(is_greenlet).count
    assert profile.losses["greenlet_list"] > 0


def test_a_heap_that_cannot_be_searched_and_a_query_without_a_task(host):
    """Each has a loss of its own, so they share a recording."""
    NEWEST.start(host, "taskless_query").wait_for_line("ready")
    workload = NEWEST.start(host, "greenlet_crowd", 3, 3).wait_for_line("ready")
    pagemaps = [f"/proc/{workload.pid}{task}/pagemap" for task in ("", f"/task/{workload.pid}")]
    for pagemap in pagemaps:
        host.run("mount", "--bind", "/dev/null", pagemap)
    profile = host.record(*TASKS, "-d", "0.2", hz=99).finish()

    assert not profile.where(is_greenlet).count
    assert profile.losses["greenlet_list"] > 0
    assert profile.losses["greenlet_unread"] > 0
