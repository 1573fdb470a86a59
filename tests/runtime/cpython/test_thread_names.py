"""Threads go by the names that Python has for them."""

import signal

import pytest

from harness import interpreters, matrix, pprof
from harness.host import Host
from harness.interpreters import DEBIAN
from harness.ledger import assert_sampled
from harness.retake import statistical

AS_SHOWN = {"hostile": "a:b\ufffd\ufffd[1m", "huge": "x" * 256}


@pytest.fixture(scope="module")
def named(request):
    """What the threads of each interpreter reported, and the one profile of them all."""
    reports = {}
    with Host() as host:
        recording = host.record()
        for python in matrix.interpreters_wanted(request):
            host.introduce(python)
            workload = host.start(python, "named_threads.py").wait_for_line("all worked")
            reports[python] = {report["case"]: report for report in workload.reports}
        return reports, recording.stop()


@interpreters.every
def test_every_sample_of_a_thread_has_its_python_name(named, python):
    reports, profile = named
    cases = {case: report for case, report in reports[python].items() if "name" in report}

    assert len(cases) == 12
    found = {
        (case, name)
        for case, report in cases.items()
        for name in profile.labelled(tid=report["tid"]).under("work").label_values("thread")
    }
    assert_sampled(found, {(case, AS_SHOWN.get(case, r["name"])) for case, r in cases.items()})


def test_a_thread_that_threading_does_not_know_keeps_the_kernels_name(named, python):
    reports, profile = named
    names = profile.labelled(tid=reports[python]["unknown"]["tid"]).label_values("thread")

    assert not names & {report.get("name") for report in reports[python].values()}
    with statistical:
        assert "from-the-kernel" in names


def test_a_short_thread_has_its_own_name_or_is_counted_as_lost(host):
    recording = host.record()
    host.introduce(DEBIAN)
    reports = host.run(DEBIAN, "brief_threads.py").reports
    profile = recording.stop()
    names = {r["name"]: profile.labelled(tid=r["tid"]).label_values("thread") for r in reports}
    nameless = [name for name, found in names.items() if found - {name}]

    assert len({report["ident"] for report in reports}) < len(reports)
    assert all(names[name] == {"python3"} for name in nameless)
    assert len(nameless) <= profile.losses["thread_name"]
    with statistical:
        assert all(names.values())
        assert len(nameless) < len(names)


def test_threads_that_end_while_brood_is_held_up_are_counted_as_lost(host):
    recording = host.record(hz=999)
    host.introduce(DEBIAN)
    recording.brood.signal(signal.SIGSTOP)
    reports = host.run(DEBIAN, "brief_threads.py").reports
    recording.brood.signal(signal.SIGCONT)
    profile = recording.stop()

    assert profile.under("work").label_values("thread") == {"python3"}
    assert profile.losses["thread_name"] >= len(profile.under("work").label_values("tid"))
    assert_sampled(profile.under("work").label_values("tid"), {r["tid"] for r in reports})


@pytest.mark.parametrize("at_first", ["unknown", "unreadable"])
def test_a_thread_that_has_no_name_at_first_is_named_while_it_waits(host, at_first):
    profile = host.record("--", DEBIAN, "named_late.py", at_first, hz=499).finish()

    assert_sampled(profile.under("late").label_values("thread"), {"late"})


def test_a_program_that_execs_itself_has_its_new_name(host):
    recording = host.record()
    host.introduce(DEBIAN)
    host.start(DEBIAN, "reborn.py").wait_for_line("ready")

    assert recording.stop().under("second_life").label_values("thread") == {"reborn"}


@pytest.mark.parametrize("mode", ["wall", "gil"])
def test_the_other_modes_have_the_names_too(host, mode):
    recording = host.record("--mode", mode, hz=999)
    host.introduce(DEBIAN)
    workload = host.start(DEBIAN, "named_threads.py").wait_for_line("all worked")
    profile = recording.stop()
    [report] = [report for report in workload.reports if report["case"] == "long"]

    assert_sampled(profile.labelled(tid=report["tid"]).label_values("thread"), {report["name"]})


@pytest.mark.parametrize("options", [(), ("--mode", "wall", "--tasks")], ids=["cpu", "tasks"])
def test_stuck_pages_hold_up_neither_other_names_nor_the_end(host, options):
    stuck = [host.start(DEBIAN, "stuck_name.py").wait_for_line("ready") for _ in range(3)]
    recording = host.record(*options, hz=999)
    for process in stuck:
        process.tell().wait_for_line("a reader is stuck")
    workload = host.start(DEBIAN, "named_threads.py").wait_for_line("all worked")
    profile = recording.stop()
    [report] = [report for report in workload.reports if report["case"] == "long"]

    assert profile.labelled(pid=stuck[0].pid).label_values("thread") == {"python3"}
    assert profile.losses["thread_name"] >= len(stuck)
    assert_sampled(profile.labelled(tid=report["tid"]).label_values("thread"), {report["name"]})


def test_each_of_a_daemons_profiles_has_the_names(host):
    host.start(DEBIAN, "named_threads.py").wait_for_line("all worked")
    options = ("--output-dir", "out", "--interval", "1s", "--mode", "wall")
    daemon = host.start(host.brood, "daemon", *options).wait_for_sampling()
    daemon.wait_until(lambda: len([*host.folder.glob("out/brood-*.pb.gz")]) >= 2)
    daemon.signal(signal.SIGTERM).finish()
    profiles = [pprof.read(path) for path in host.folder.glob("out/brood-*.pb.gz")]

    assert sum({"after", "zählen"} <= each.label_values("thread") for each in profiles) >= 2
    assert not any(p.under("work_and_stay").labelled(thread="python3").count for p in profiles)
