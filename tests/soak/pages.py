"""The phase for the hooks in the page allocator, at faults, in system calls and at SIGKILL."""

import signal
from functools import partial

import stress
from subject import Subject

from harness import pprof, resident
from harness.resident import MIB, SIZE, size_of

HOLD = ["python3", "-S", "holding.py"]
WAYS = ["given_back", "large_array", "growing_bytearray", "huge_pages", "filled_by_kernel"]
LIMIT = 160 * MIB
ERRORS_TOO = 3  # as the console's level, it hides them. A warning still makes the kernel panic


def wait_for_level(daemon):
    """One that began after now."""

    def levels():
        return sorted(daemon.folder.glob("memory/brood-*.pb.gz"))

    wanted = len(levels()) + 2
    daemon.wait_until(lambda: len(levels()) >= wanted)
    return levels()[-1].read_bytes()


def pages(plan, host, workers):
    """A daemon and a recording watch memory being taken, swapped out, and killed for."""
    daemon = Subject.daemon(host, "memory daemon", "--memory")
    record = Subject.record(host, "memory record", "--mode=memory")
    killed = Subject.record(host, "memory killed", "--mode=memory")
    for subject in daemon, record, killed:
        subject.wait_for_sampling()
    ended = [host.run(*HOLD, *WAYS).reports[0] for _ in range(plan.count(3))]
    killed.stop(signal.SIGKILL)

    swapped = host.start(
        *host.cgroups.enter("swapped"), *HOLD, "large_array", "native_leak", "pause"
    )
    swapped.wait_for_line("ready")
    (host.cgroups.make("swapped") / "memory.reclaim").write_text(str(SIZE))
    (host.kept / "swapped.pb.gz").write_bytes(wait_for_level(daemon))
    swapped.tell().finish()

    enter, victims = resident.limited(host.cgroups, LIMIT), []
    for _ in range(plan.count(5)):
        with stress.setting("/proc/sys/kernel/printk", ERRORS_TOO):
            victims.append(host.run(*enter, *HOLD, *resident.TO_THE_LIMIT, status=-9).pid)
    outcomes, reports = stress.stop(workers, daemon, record)
    for path in daemon.folder.glob("memory/oom-*"):
        (host.kept / path.name).write_bytes(path.read_bytes())
    return partial(judge_pages, host.kept, ended, swapped.pid, victims, outcomes, reports)


def is_near(size, true):
    return abs(size - true) <= max(0.1 * true, resident.STRAY)


def judge_pages(kept, ended, swapped, victims, outcomes, reports, verdict):
    daemon, record = outcomes
    verdict.on_outcome(daemon, reports)
    verdict.row(f"{record.name}: exit status", record.status, ok=record.status == 0)

    profile = pprof.read(record.profiles[0][0])
    lines = [
        is_near(size_of(profile.labelled(pid=report["pid"]).under(way)), true)
        for report in ended
        for way, true in report["held"].items()
    ]
    verdict.estimate("lines, and those within 10%", len(lines), sum(lines), ok=all(lines))

    level = pprof.read(kept / "swapped.pb.gz").labelled(pid=swapped)
    left, total = size_of(level.under("main")) // MIB, size_of(level) // MIB
    verdict.estimate("MiB of 96 after swapping, and in all", left, total, ok=total - 12 < left < 64)

    kills = [pprof.read(path) for pid in victims for path in kept.glob(f"oom-*-{pid}.pb.gz")]
    right = sum(
        is_near(size_of(kill.under("main")), LIMIT)
        and is_near(size_of(kill.under("given_back")), 0)
        and bool(kill.under("[killed]").under("hog").samples)
        for kill in kills
    )
    verdict.row(
        "OOM kills, and their profiles", len(victims), len(kills), ok=len(kills) == len(victims)
    )
    verdict.estimate("those with the right total and stack", right, ok=right == len(victims))
