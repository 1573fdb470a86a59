"""The phases that are hard on the kernel. Each shows that what it is about has really happened."""

import json
import os
import signal
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from audit import Audit
from cgroups import main_hierarchy, own_cgroups
from subject import Subject, poll
from workers import Workers

from harness import beds
from harness.host import Host
from harness.process import output_of

FAST = "-F4999"
WALL = "--mode=wall"
KINDS = [
    "--mode=cpu",
    WALL,
    "--mode=gil",
    "--event=page-faults --period=20",
    "--event=context-switches --period=5",
]
HOG = ["dd", "if=/dev/zero", "of=/dev/null", "bs=128M", "count=1"]


@contextmanager
def busy_host(plan):
    """With eight busy workers, in the cgroup `load`."""
    controllers = main_hierarchy() / "cgroup.controllers"
    has_memory = controllers.exists() and "memory" in controllers.read_text()
    beds.require(has_memory, "the memory controller of cgroup v2", "run in a guest")
    with own_cgroups() as cgroups, Host() as host:
        host.cgroups, host.kept = cgroups, Path(plan.folder)
        for parent in main_hierarchy(), cgroups.make("load").parent:
            (parent / "cgroup.subtree_control").write_text("+memory")
        workers = Workers(host, plan.hz, ["nice", *cgroups.enter("load")])
        for activity in "forks", "execs", "threads":
            workers.add(activity)
        workers.add_chains(5)
        yield host, workers.let_loose()
        workers.finish()


def stop(workers, *subjects):
    """Returns their outcomes, and the reports of all chains that they may have seen."""
    outcomes = [subject.stop() for subject in subjects]
    workers.wait_for_chains(1)
    return outcomes, workers.chain_reports()


@contextmanager
def setting(path, value):
    before = Path(path).read_text()
    Path(path).write_text(str(value))
    try:
        yield
    finally:
        Path(path).write_text(before)


def counters(path):
    return Counter({k: int(n) for k, n in map(str.split, path.read_text().splitlines())})


def mutual(plan, host, workers):
    """A default daemon and a fast recording of it. Then both read each other in wall mode."""
    pairs, modes = [], [("cpu", [], [FAST]), ("wall", [WALL, "--cgroups=/"], [WALL])]
    for mode, daemons, records in modes[: plan.count(2)]:
        daemon = Subject.daemon(host, f"{mode} daemon", *daemons)
        record = Subject.record(host, f"{mode} record", *records, "-p", daemon.pid, "--children")
        record.wait_for_sampling()
        daemon.wait_for_sampling().wait_for_profile()
        workers.wait_for_chains(plan.count(10))
        pairs.append(stop(workers, record, daemon))
    return partial(judge_mutual, pairs)


def judge_mutual(pairs, verdict):
    for (record, daemon), reports in pairs:
        of_record = verdict.on_outcome(daemon, reports).by_pid[record.pid]
        verdict.estimate(f"{daemon.name}: samples of the other", of_record, ok=of_record > 0)
        verdict.on_end(record, audit := Audit(record))
        of_daemon = audit.by_pid[daemon.pid]
        verdict.row(f"{record.name}: samples of the other", of_daemon, ok=of_daemon > 0)


def throttle(plan, host, workers):
    """The kernel stops each CPU's timer in every tick, so also while brood closes it."""
    wanted = plan.count(5000)
    with setting("/proc/sys/kernel/perf_event_max_sample_rate", 100):
        daemon = Subject.daemon(host, "throttled", FAST)
        killed = Subject.record(host, "throttled and killed", FAST, "-p1").wait_for_sampling()
        daemon.wait_for_profile().wait_until(lambda: daemon.lost("throttled"))
        killed.stop(signal.SIGKILL)
        while daemon.lost("throttled") < wanted:
            daemon.wait_for_profile()
        return partial(judge_throttle, wanted, *stop(workers, daemon))


def judge_throttle(wanted, outcomes, reports, verdict):
    throttled = verdict.on_outcome(*outcomes, reports).losses["throttled"]
    verdict.row("timers throttled", throttled, ok=throttled >= wanted)


def bpf_objects():
    show = [beds.require_command("bpftool"), "--json"]
    listings = {kind: output_of(*show, kind, "show") for kind in ("prog", "map", "link")}
    return {(kind, one["id"]) for kind, text in listings.items() for one in json.loads(text)}


def holds(subject, kind):
    for descriptor in Path(f"/proc/{subject.process.popen.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if kind in os.readlink(descriptor):
                return True
    return False


def restart(plan, host, workers):
    """Of three at a time, one is ended, one killed, and one killed while it is still loading."""
    before, made, ended, killed = bpf_objects(), set(), [], []
    for number in range(plan.count(3)):
        kind, next_kind = (KINDS[(2 * number + step) % len(KINDS)].split() for step in (0, 1))
        to_end = Subject.record(host, f"ended {number}", *kind)
        to_kill = Subject.record(host, f"killed {number}", *next_kind)
        unready = Subject.record(host, f"unready {number}", WALL)
        unready.wait_until(partial(holds, unready, "bpf-map"))
        killed.append(unready.stop(signal.SIGKILL))

        to_end.wait_for_sampling()
        to_kill.wait_for_sampling()
        made |= bpf_objects() - before
        workers.wait_for_chains(2)
        killed.append(to_kill.stop(signal.SIGKILL))
        ended.append(to_end.stop())

    with suppress(AssertionError):  # the kernel frees them after a grace period
        poll(lambda: not made & bpf_objects())
    left = made & bpf_objects()
    return partial(judge_restart, ended, killed, stop(workers)[1], made, left)


def judge_restart(ended, killed, reports, made, left, verdict):
    for outcome in ended:
        verdict.on_end(outcome, audit := Audit(outcome, reports))
        wrong, _ = audit.judge_chains()
        verdict.row(f"{outcome.name}: samples", audit.samples, ok=audit.samples > 0)
        verdict.row(f"{outcome.name}: chains that never were", wrong, ok=not wrong)
    dead = sum(outcome.status == -signal.SIGKILL for outcome in killed)
    verdict.row("killed", dead, ok=dead == len(killed))
    verdict.row("BPF objects made, and left", len(made), len(left), ok=bool(made) and not left)


def start_daemons(plan, host, name, **options):
    """The shortest soak does without wall mode, which takes longest to load."""
    modes = [("cpu", f"-F{plan.hz}"), ("wall", WALL)][: plan.count(2)]
    daemons = [Subject.daemon(host, f"{name} {mode}", option, **options) for mode, option in modes]
    return [daemon.wait_for_sampling() for daemon in daemons]


def hotplug(plan, host, workers):
    """The last CPU goes and comes, at once or with time for brood to follow."""
    cpu = max(os.sched_getaffinity(0))
    switch = Path(f"/sys/devices/system/cpu/cpu{cpu}/online")
    daemons = start_daemons(plan, host, "hotplug")
    wanted, changes = 2 * plan.count(15), 0
    with setting(switch, 1):
        for turn in range(wanted):
            before = os.sysconf("SC_NPROCESSORS_ONLN")
            switch.write_text(str(turn % 2))
            changes += os.sysconf("SC_NPROCESSORS_ONLN") != before
            if turn % 3 == 0:
                workers.wait_for_chains(1)

    daemons[0].take_profiles()
    daemons[0].wait_for_profile()
    pinned = host.run("taskset", "-c", cpu, "python3", "-S", "busy.py", 50 / plan.hz)
    return partial(judge_hotplug, wanted, changes, pinned.pid, *stop(workers, *daemons))


def judge_hotplug(wanted, changes, pinned, outcomes, reports, verdict):
    cpu, *_ = (verdict.on_outcome(outcome, reports) for outcome in outcomes)
    verdict.row("times that the CPU went or came", changes, ok=changes == wanted)
    verdict.estimate("samples on it afterwards", cpu.by_pid[pinned], ok=cpu.by_pid[pinned] >= 25)


def memory(plan, host, workers):
    """A hog shares a cgroup with brood and its targets, whose pages have to make room.

    Under `memory.max` the kernel would kill the hog, and at times a daemon with it.
    """
    cgroup, enter = host.cgroups.make("load"), host.cgroups.enter("load")
    daemons = start_daemons(plan, host, "squeezed", prefix=enter)
    limit = int((cgroup / "memory.current").read_text()) + (64 << 20)
    with setting(cgroup / "memory.high", limit):
        for _ in range(plan.count(2)):
            host.run(*enter, *HOG)
            workers.wait_for_chains(1)
    events = counters(cgroup / "memory.events") + counters(cgroup / "memory.stat")
    return partial(judge_memory, events, *stop(workers, *daemons))


def judge_memory(events, outcomes, reports, verdict):
    for outcome in outcomes:
        verdict.on_outcome(outcome, reports)
    verdict.row("times over the limit", events["high"], ok=events["high"] > 0)
    verdict.row("pages reclaimed", events["pgsteal"], ok=events["pgsteal"] > 0)
    verdict.row("pages fetched again", events["pgmajfault"], ok=events["pgmajfault"] > 0)


PHASES = {phase.__name__: phase for phase in (mutual, throttle, restart, hotplug, memory)}
