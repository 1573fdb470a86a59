"""Wall time and its states, against the workloads' own clocks."""

import os
import re
import signal
import subprocess

import pytest

from harness import beds, interpreters, matrix, pprof
from harness.host import Host
from harness.interpreters import DEBIAN
from harness.retake import statistical

WALL = ("--mode", "wall")
HZ = 499
WAITS = {"doze", "wait_for_lock", "wait_for_socket"}


def of(profile, report):
    return profile.labelled(pid=report["pid"], tid=report["tid"])


def share(profile, *states):
    return profile.where(lambda sample: sample.labels["state"] in states).seconds / profile.seconds


def side_by_side(*arguments, at_once, prefix=()):
    """Like matrix.recording, for workloads that mostly wait or that don't mind a busy CPU."""

    @pytest.fixture(scope="module")
    def fixture(request):
        pythons, reports = matrix.interpreters_wanted(request), {}
        with Host() as host:
            recording = host.record(*WALL, hz=HZ)
            for python in pythons:
                host.introduce(python)
            for first in range(0, len(pythons), at_once):
                some = pythons[first : first + at_once]
                runs = {python: host.start(*prefix, python, *arguments) for python in some}
                reports |= {python: run.finish().reports for python, run in runs.items()}
            profile = recording.stop()
        return lambda python: (profile, reports[python])

    return fixture


four_waits = side_by_side("four_waits.py", 1.5, at_once=3)
# Where CPUs are short, a thread that hands the GIL on waits for one of those instead.
gil_bound = side_by_side("gil_bound.py", 0.5, at_once=1, prefix=("nice", "-n", -15))


@interpreters.every
def test_four_threads_each_get_their_wall_time_state_and_name(four_waits, python):
    profile, reports = four_waits(python)

    assert {report["function"] for report in reports} == WAITS | {"compute"}
    for report in reports:
        thread = of(profile, report).under(report["function"])
        assert thread.label_values("thread") == {"the " + report["function"]}
        with statistical:
            assert thread.seconds == pytest.approx(report["wall"], rel=0.05), thread
        if report["function"] in WAITS:
            with statistical:
                assert share(thread, "sleeping") > 0.9, thread
        else:
            running = thread.labelled(state="running").seconds
            with statistical:
                assert running == pytest.approx(report["cpu"], abs=0.1 * report["wall"]), thread
                assert share(thread, "running", "runnable") > 0.9, thread


@interpreters.where(lambda python: not python.free_threaded)
def test_gil_bound_threads_run_as_long_as_their_clocks_say_and_else_wait_for_it(gil_bound, python):
    profile, reports = gil_bound(python)
    threads = profile.labelled(pid=reports[0]["pid"]).under("contend")

    ran = sum(report["cpu"] for report in reports)
    with statistical:
        assert threads.labelled(state="running").seconds == pytest.approx(ran, abs=0.2), threads
        assert share(threads, "gil-wait") > 0.3, threads
        assert share(threads, "sleeping") < 0.05, threads


# 2.7 wakes a waiter every 100 instructions, mostly in vain, which can keep a second CPU busy.
@interpreters.where(lambda python: not python.free_threaded and python.version >= (3, 0))
def test_four_gil_bound_threads_wait_for_it_three_quarters_of_the_time(gil_bound, python):
    profile, reports = gil_bound(python)
    threads = profile.labelled(pid=reports[0]["pid"]).under("contend")

    # On a busy machine a thread that is woken to look at the GIL first waits for a CPU.
    with statistical:
        assert 0.55 < share(threads, "gil-wait") < 0.95, threads
        assert share(threads, "gil-wait", "runnable") > 0.7, threads
        assert share(threads, "sleeping") < 0.02, threads


def test_a_wait_has_python_native_and_kernel_frames(four_waits, python):
    profile, reports = four_waits(python)
    (report,) = (report for report in reports if report["function"] == "wait_for_socket")
    wait = max(of(profile, report).samples, key=lambda sample: sample.seconds)

    below = wait.frames[wait.names.index("wait_for_socket") + 1 :]
    assert {"native", "kernel"} == {frame.kind for frame in below}, wait
    assert "unix_stream_recvmsg" in wait.names


def test_four_busy_processes_on_one_core_wait_for_it_three_quarters_of_the_time(host):
    core = max(os.sched_getaffinity(0))
    recording = host.record(*WALL, hz=HZ)
    host.introduce(DEBIAN)
    command = ("taskset", "-c", core, DEBIAN, "waiting.py", 0.5)
    rivals = [host.start(*command).wait_for_line("ready") for _ in range(4)]
    for rival in rivals:
        rival.tell()
    reports = [rival.finish().reports[0] for rival in rivals]
    work = recording.stop().under("work")

    assert work.label_values("pid") == {report["pid"] for report in reports}
    with statistical:
        assert work.labelled(state="running").seconds == pytest.approx(2, rel=0.15), work
        assert 0.68 < share(work, "runnable") < 0.95, work  # more, if others want the core too


def test_waiting_for_a_cpu_or_the_gil_is_not_native_code(host):
    recording = host.record(*WALL, hz=HZ)
    host.introduce(DEBIAN)
    core = max(os.sched_getaffinity(0))
    rivals = [host.start("taskset", "-c", core, DEBIAN, "gil_bound.py", 0.5) for _ in range(3)]
    for rival in rivals:
        rival.finish()
    loop = recording.stop().where(lambda s: s.python and s.python[-1].name == "count")
    row = re.search(r" s +(?:(\d+)% +)?count \(", recording.brood.stderr)

    assert row, recording.brood
    assert int(row[1] or 0) <= 100 * (1 - share(loop, "runnable", "gil-wait")) + 1
    with statistical:
        assert min(share(loop, "runnable"), share(loop, "gil-wait")) > 0.1, loop


def record_writes(host, size):
    """The profile, and the seconds that the writer has waited."""
    kind = subprocess.check_output(["stat", "-fc", "%T", "/var/tmp"], text=True)
    if kind.strip() == "tmpfs":
        pytest.skip("needs /var/tmp on a disk")
    recording = host.record(*WALL, hz=HZ)
    host.introduce(DEBIAN)
    (report,) = host.run(DEBIAN, "disk.py", size).reports
    return recording.stop(), report["waited"]


def test_waiting_for_the_disk(host):
    profile, waited = record_writes(host, 4 << 20)
    writing = profile.under("write_through")

    found = writing.labelled(state="io-wait").seconds
    assert found > 0
    with statistical:
        assert share(writing, "sleeping", "gil-wait") < 0.1, writing
        assert found == pytest.approx(waited, rel=0.3, abs=0.1), writing


def test_a_wait_too_brief_to_read_is_counted_as_lost(host):
    """A fast disk is done with these before a stack has been read."""
    profile, waited = record_writes(host, 256 << 10)

    found = profile.under("write_through").labelled(state="io-wait").seconds
    torn = profile.losses["wall_torn"] / HZ
    with statistical:
        assert found + torn == pytest.approx(waited, rel=0.3, abs=0.1), profile


def test_a_thread_that_wakes_while_it_is_read_never_shows_a_torn_stack(host):
    recording = host.record(*WALL, hz=1999)
    host.introduce(DEBIAN)
    (report,) = host.run(DEBIAN, "restless.py").reports
    profile = of(recording.stop(), report)

    naps = profile.under("nap").labelled(state="sleeping")
    found = {tuple(frame.name for frame in sample.python[2:]) for sample in naps.samples}
    true = {(side,) * 41 + ("nap",) for side in ("left", "right")}
    assert found <= true, f"torn stacks: {found - true}"
    assert found == true
    unknown = profile.where(lambda sample: sample.names == ("[unknown]",))
    assert unknown.count <= sum(profile.losses[why] for why in ("wall_torn", "python_frame"))
    with statistical:
        assert profile.under("toss").seconds + unknown.seconds == pytest.approx(
            report["wall"], rel=0.15
        )


def test_among_thousands_of_idle_threads_each_wait_gets_its_own_time(host):
    crowd = host.start(DEBIAN, "crowd.py", 3000).wait_for_line("ready")
    recording = host.record(*WALL, "-p", crowd.pid, hz=199)
    host.run("sleep", 2)  # for the first round, which reads every stack
    crowd.tell().wait_until(lambda: len(crowd.reports) == 3)
    profile = recording.stop()

    idle = profile.under("idle")
    assert len(idle.label_values("tid")) == 3000
    assert profile.duration_ns > 2e9
    with statistical:
        assert idle.seconds / 3000 == pytest.approx(profile.duration_ns / 1e9, rel=0.05)
    for report in crowd.tell().finish().reports:
        with statistical:
            assert profile.under(report["function"]).seconds == pytest.approx(
                report["wall"], abs=0.08
            )


def test_no_target_is_woken(host):
    sleeper = host.start(DEBIAN, "waiting.py", 0).wait_for_line("ready")

    def switches():
        return host.run("grep", "-E", "^State|ctxt", f"/proc/{sleeper.pid}/status").stdout

    while "sleeping" not in (before := switches()):
        pass
    profile = host.record(*WALL, "-p", sleeper.pid, "-d", 0.5, hz=HZ).finish()

    assert switches() == before
    assert profile.duration_ns >= 0.5e9
    with statistical:
        assert profile.under("pause").seconds == pytest.approx(profile.duration_ns / 1e9, rel=0.15)


def test_with_no_selection_only_python_is_followed(host):
    other = host.start("sleep", 1000)
    python = host.start(DEBIAN, "waiting.py", 0).wait_for_line("ready")

    assert host.record(*WALL, "-d", 0.3).finish().label_values("pid") == {python.pid}
    assert host.record(*WALL, "-d", 0.3, "-p", other.pid).finish().label_values("pid") == {
        other.pid
    }


def test_the_daemon_counts_a_long_wait_in_every_interval(host):
    python = host.start(DEBIAN, "waiting.py", 0).wait_for_line("ready")
    options = ("--interval", "1s", "-d", 3, "-F", 99, "--output-dir", "out")
    host.run(host.brood, "daemon", *WALL, *options)
    profiles = [pprof.read(path) for path in sorted((host.folder / "out").glob("brood-*.pb.gz"))]

    assert len(profiles) >= 2
    for profile in profiles:
        assert profile.sample_types[1] == ("wall", "nanoseconds")
        assert profile.labelled(pid=python.pid).under("pause").seconds == profile.seconds > 0
    total = sum(profile.duration_ns for profile in profiles) / 1e9
    assert total >= 3
    with statistical:
        assert sum(profile.seconds for profile in profiles) == pytest.approx(total, rel=0.05)


def test_time_is_whole_although_brood_was_stopped(host):
    recording = host.record(*WALL, hz=HZ)
    host.introduce(DEBIAN)
    run = host.start(DEBIAN, "four_waits.py", 2)
    host.run("sleep", 0.8)
    recording.brood.signal(signal.SIGSTOP)
    host.run("sleep", 0.5)
    recording.brood.signal(signal.SIGCONT)
    (report,) = (report for report in run.finish().reports if report["function"] == "doze")

    with statistical:
        assert recording.stop().under("doze").seconds == pytest.approx(report["wall"], rel=0.05)


def test_waits_that_a_stopped_brood_missed_go_to_no_other_stack(host):
    crowd = host.start(DEBIAN, "crowd.py", 0).wait_for_line("ready")
    recording = host.record(*WALL, "-p", crowd.pid, hz=HZ)
    host.run("sleep", 0.3)
    recording.brood.signal(signal.SIGSTOP)
    crowd.tell().wait_until(lambda: len(crowd.reports) == 3)
    recording.brood.signal(signal.SIGCONT)
    host.run("sleep", 0.1)
    main = recording.stop().labelled(tid=crowd.pid)

    missed = main.under("[unknown]")
    assert 0 < missed.count <= main.losses["wall_torn"]
    with statistical:
        assert missed.seconds > 1, main
        assert main.seconds == pytest.approx(main.duration_ns / 1e9, rel=0.05)


def test_a_stuck_page_holds_up_neither_other_processes_nor_the_end(host):
    beds.require(os.path.exists("/dev/fuse"), "FUSE", "load the fuse module")
    program = host.compile("stuck_stack.c", "stuck_stack", "-w")
    stuck = host.start("unshare", "--mount", program, "mounted").wait_for_line("ready")
    python = host.start(DEBIAN, "waiting.py", 0).wait_for_line("ready")

    recording = host.record(*WALL, "-p", f"{stuck.pid},{python.pid}", "-d", 2, hz=99)
    stuck.wait_for_line("a reader is stuck")
    profile = recording.finish()

    assert "brood-wall" in host.run("sh", "-c", "cat /proc/[0-9]*/comm", status=None).stdout
    stuck.finish()
    assert profile.losses["wall_stuck"] > 0
    with statistical:
        assert profile.labelled(tid=stuck.pid).under("[unknown]").seconds > 1
        assert profile.labelled(pid=python.pid).under("pause").seconds > 1


def test_losses_count_every_sample_of_a_long_wait(host):
    deep = "import sys, truth; sys.setrecursionlimit(3000)\n"
    deep += "f = lambda n: f(n - 1) if n else truth.pause(); f(2000)"
    python = host.start(DEBIAN, "-c", deep).wait_for_line("ready")

    profile = host.record(*WALL, "-p", python.pid, "-d", 0.3, hz=HZ).finish()

    assert profile.losses["python_depth"] == profile.under("[truncated]").count > 0
    with statistical:
        assert profile.losses["python_depth"] > 100
