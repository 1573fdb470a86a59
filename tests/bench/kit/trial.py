"""What a profiler costs: its own CPU time, and the time that its target loses."""

import time
from dataclasses import dataclass

from bench.kit.interruptions import Background, ClockWatcher, left_out_ns, ns_lost_in_step
from bench.kit.stage import Stage

KEEPING_UP = 0.8  # of the rate asked for; py-spy's intervals are random, and Austin's a little long
LEAST_HZ = 10


@dataclass(frozen=True)
class Trial:
    """The microseconds are for each sample of the measured stretch, which follows a warm-up."""

    samples_a_second: float
    own_us: float
    lost_us: float  # less what the target loses unprofiled, just before and after
    lost_in_step_us: float | None
    unprofiled_share_lost: float
    share_left_out: float
    fixed_ms: float  # all other CPU time from exec to exit: starting, and writing the profile
    megabytes: float

    @property
    def cost_us(self):
        return self.own_us + self.lost_us


def run(kind, workload, hz, seconds, needs, further_warm_up=0):
    with Stage() as stage:
        target = ClockWatcher(stage, *workload, python=kind.python)
        unprofiled = [target.measure(seconds / 4)]
        profiler = kind(stage, target.process, hz, needs)
        profiler.settle(target.warm_up)
        target.warm_up(further_warm_up)

        cpu_before, start = profiler.meter.cpu_seconds(), time.monotonic()
        report = target.measure(seconds)
        own_share = (profiler.meter.cpu_seconds() - cpu_before) / (time.monotonic() - start)
        megabytes = profiler.meter.memory().total
        profiler.stop()
        unprofiled.append(target.measure(seconds / 4))

        rate = profiler.found("measured", [report]).samples / seconds
        assert rate, f"{kind.name} took no samples: {profiler.meter.process}"
        steady_seconds = own_share / rate * profiler.found().samples
        background, in_step = Background(unprofiled), ns_lost_in_step(report, hz)
        return Trial(
            samples_a_second=rate,
            own_us=1e6 * own_share / rate,
            lost_us=1e6 * background.further_share_lost(report) / rate,
            lost_in_step_us=in_step and in_step / 1000,
            unprofiled_share_lost=background.share,
            share_left_out=left_out_ns(report) / report["watched"],
            fixed_ms=1000 * (profiler.meter.cpu_seconds() - steady_seconds),
            megabytes=megabytes,
        )


def run_at_rate_it_keeps(kind, workload, hz, seconds, needs):
    """Halves the rate of a Python peer until it keeps up."""
    while True:
        trial = run(kind, workload, hz, seconds, needs)
        if trial.samples_a_second >= KEEPING_UP * hz or not kind.is_python_peer:
            return trial
        hz //= 2
        assert hz >= LEAST_HZ, f"{kind.name} keeps up with no rate"
