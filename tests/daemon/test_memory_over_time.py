"""What a daemon knows of pages from one level to the next, mostly without watching system calls."""

import os
import signal

import pytest
from cgroups import own_cgroups
from daemons import Daemon, profiles_in

from harness import beds, pprof
from harness.interpreters import DEBIAN
from harness.process import eventually
from harness.resident import (
    MIB,
    SIZE,
    TO_THE_LIMIT,
    assert_holds,
    assert_killed_as_hog,
    limited,
    size_of,
)

LONG = bool(os.environ.get("MEMORY_LONG"))
HOLD = [DEBIAN, "-S", "holding.py"]
WATCHING = "debug: watching system calls"


def level_after(daemon, workload, pauses):
    """One that was begun once the workload had paused so often."""
    workload.wait_until(lambda: workload.stdout.count("ready") == pauses)
    count = len(profiles_in(daemon.folder / "memory")) + 2
    eventually(lambda: len(profiles_in(daemon.folder / "memory")) >= count)
    return profiles_in(daemon.folder / "memory")[-1]


def watched(host, *ways):
    """A daemon, and its one process, which has just been told to go on."""
    workload = host.start(*HOLD, "pause", *ways).wait_for_line("ready")
    return Daemon(host, memory="yes", verbose="yes", pids=workload.pid), workload.tell()


def test_freed_pages_go_and_the_others_keep_their_stacks(host):
    ways = ["large_array", "native_leak", "given_back", "pause", "release", "pause"]
    daemon, workload = watched(host, *ways)
    first = level_after(daemon, workload, 2)
    later = level_after(daemon, workload.tell(), 3)
    daemon.stop()

    assert_holds(first, {"large_array": SIZE, "native_leak": SIZE, "given_back": 0})
    assert_holds(later, {"large_array": 0, "native_leak": SIZE})
    assert {s.frames for s in later.under("native_leak").samples} == {
        s.frames for s in first.under("native_leak").samples
    }
    assert later.under("ffi_call").label_values("memory") >= {"own"}
    assert WATCHING not in daemon.process.stderr


def test_system_calls_are_watched_once_memory_goes_astray(host):
    daemon, workload = watched(host, "moved", "pause", "moved", "pause")
    daemon.wait_for_message(WATCHING)

    assert_holds(level_after(daemon, workload.tell(), 3), {"moved": SIZE + 4 * MIB})


def profile_of_kill(daemon, victim):
    [path] = eventually(lambda: [*daemon.folder.glob(f"memory/oom-*-{victim.pid}.pb.gz")])
    daemon.stop()
    return pprof.read(path)


def test_an_oom_kill(host):
    """The daemon is stopped for the victim's whole life, so no check finds what that frees."""
    limit = 160 * MIB
    host.start(*HOLD, "pause").wait_for_line("ready")  # for the daemon to meet the interpreter
    daemon = Daemon(host, memory="yes", interval="1h")
    daemon.process.signal(signal.SIGSTOP)
    with own_cgroups() as cgroups:
        victim = host.run(*limited(cgroups, limit), *HOLD, *TO_THE_LIMIT, status=-signal.SIGKILL)
    daemon.process.signal(signal.SIGCONT)

    assert_killed_as_hog(profile_of_kill(daemon, victim), daemon.process.stderr, limit)


@beds.long_form(LONG)
def test_the_profile_of_a_kill_tells_of_touches_that_were_lost(host):
    host.start(*HOLD, "pause").wait_for_line("ready")
    daemon = Daemon(host, memory="yes", interval="1h")
    daemon.process.signal(signal.SIGSTOP)
    with own_cgroups() as cgroups:
        ways = [*["freed"] * 60, "hog"]
        victim = host.run(*limited(cgroups, 160 * MIB), *HOLD, *ways, status=-signal.SIGKILL)
    daemon.process.signal(signal.SIGCONT)

    assert profile_of_kill(daemon, victim).losses["memory_event_lost"] > 0


@beds.long_form(LONG)
def test_a_large_victim_is_in_the_stack_of_the_thread_that_was_growing(host):
    daemon = Daemon(host, memory="yes", interval="1h")
    with own_cgroups() as cgroups:
        victim = host.start(*limited(cgroups, 3072 * MIB), *HOLD, "given_back", "hog_in_thread")
        profile = profile_of_kill(daemon, victim)
    [killed_in] = profile.under("[killed]").samples

    assert killed_in.python[-2].name == "hog"
    assert size_of(profile.under("hog")) == pytest.approx(3072 * MIB, rel=0.03)
