"""The time that a target loses, from the gaps that workloads/clock_watcher.py sees in its clock."""

from bisect import bisect_left
from collections import Counter
from statistics import fmean

from bench.kit.stage import PYTHON, TARGET_CPU, pinned

# No sample takes this long: it is another task, or the hypervisor. A gap in which the thread was
# blocked, as when a profiler stops it, counts however long it is.
LONGEST_SAMPLE_NS = 500_000
PHASE_NS = 100_000  # more than a timer is usually late
TICK_CYCLE_NS = 20_000_000  # ticks at 100, 250, 300 and 1,000 Hz repeat; no rate used here does
MOST_TICKS = 25  # in a cycle: the kernel's at 1,000 Hz, and the hypervisor's at 250

SLOWEST = 1.13  # of brood's timers, in periods; see src/kernel/cpus.c
LEAST_RUN = 40  # ticks at one rate
MOST_UNSEEN = 3  # of a run's ticks in a row


class ClockWatcher:
    def __init__(self, stage, *options, python=PYTHON, cpu=TARGET_CPU):
        self.process = stage.start(*pinned(cpu, python, "clock_watcher.py", *options))
        self.process.wait_for_line("ready")
        self._orders = 0

    def begin(self, phase, seconds):
        self._orders += 1
        self.process.tell(f"{phase} {seconds}")

    def report(self):
        self.process.wait_until(lambda: self.process.stdout.count("\n") > self._orders)
        return self.process.reports[-1]

    def warm_up(self, seconds):
        self.begin("warm_up", seconds)
        self.report()

    def measure(self, seconds):
        self.begin("measured", seconds)
        return self.report()


def short_gaps(report):
    return [(at, ns) for at, ns, blocked in report["gaps"] if blocked or ns <= LONGEST_SAMPLE_NS]


def left_out_ns(report):
    return sum(ns for _, ns, _ in report["gaps"]) - sum(ns for _, ns in short_gaps(report))


def watched_ns(report):
    return report["watched"] - left_out_ns(report)


def since(start, report):
    """The report from that moment on, of a target that watched its clock evenly."""
    share = (report["end"] - start) / (report["end"] - report["start"])
    gaps = [gap for gap in report["gaps"] if gap[0] >= start]
    return report | {"start": start, "watched": report["watched"] * share, "gaps": gaps}


class Background:
    """What the target loses with no profiler.

    Most of that goes to the ticks of the kernel and of the hypervisor, whose lengths vary by more
    than a cheap profiler costs. But they come at known moments, so those aren't watched at all.
    """

    PHASES = TICK_CYCLE_NS // PHASE_NS

    def __init__(self, reports):
        self._ticks = set()
        for report in reports:
            gaps = Counter(self._phase(at) for at, _ in short_gaps(report))
            cycles = watched_ns(report) / TICK_CYCLE_NS
            for phase, count in gaps.most_common(MOST_TICKS):
                if count > 0.4 * cycles:
                    self._ticks |= {(phase + step) % self.PHASES for step in (-1, 0, 1)}
        self.share = fmean(map(self._share_lost, reports))

    def _phase(self, at):
        return at // PHASE_NS % self.PHASES

    def _share_lost(self, report):
        lost = sum(ns for at, ns in short_gaps(report) if self._phase(at) not in self._ticks)
        return lost / (watched_ns(report) * (1 - len(self._ticks) / self.PHASES))

    def further_share_lost(self, report):
        return self._share_lost(report) - self.share


def ns_lost_in_step(report, hz):
    """The time lost to each tick of a strict timer, or None if there is no such timer.

    Its gaps come in long runs of equal steps, though brood's changes its step from run to run. So
    this needs no unprofiled run, and works at rates whose cost would drown in the noise of one.
    """
    gaps, period = short_gaps(report), 1e9 / hz
    starts = [at for at, _ in gaps]
    ticks, first = [], 0
    while first < len(starts):
        earliest = bisect_left(starts, starts[first] + period - PHASE_NS / 2)
        latest = bisect_left(starts, starts[first] + SLOWEST * period)
        runs = (timer_run(starts, first, second) for second in range(earliest, latest))
        run = max(runs, key=len, default=[])
        ticks += run
        first = (run[-1] if run else first) + 1
    enough = len(ticks) > 0.6 * watched_ns(report) / period
    return fmean(gaps[tick][1] for tick in ticks) if enough else None


def timer_run(starts, first, second):
    """The gaps that go on in the step of these two, unless they are few or the kernel's ticks."""
    run, steps, reached = [first, second], 1, 1
    step = starts[second] - starts[first]
    while steps - reached <= MOST_UNSEEN and steps - len(run) <= MOST_UNSEEN + steps / 4:
        steps += 1
        due = starts[first] + steps * step
        index = bisect_left(starts, due - PHASE_NS / 2)
        if index < len(starts) and starts[index] < due + PHASE_NS / 2:
            run.append(index)
            step, reached = (starts[index] - starts[first]) / steps, steps
            if len(run) >= LEAST_RUN and is_a_multiple_of_a_tick(step):
                return []
    return run if len(run) >= LEAST_RUN else []


def is_a_multiple_of_a_tick(step):
    return any(min(step % tick, -step % tick) < 2000 for tick in (1e6, 1e9 / 300))
