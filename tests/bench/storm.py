#!/usr/bin/env python3
"""How much the daemon slows a storm of fork and exec calls.

Each CPU runs /bin/true over and over, so the daemon's own work is taken from the storm too. Each
run with the daemon is set against the mean of the runs without it just before and after. A run
varies by more than the daemon costs, and the machine drifts, so it takes many short ones. They
end once the median is known well enough.
"""

from statistics import fmean, median

from bench.kit.daemon import Daemon
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import CPUS, Stage, pinned

WARM_UP = 0.1
MOST = 0.03
LEAST_ROUNDS = 30


def processes_a_second(stage, seconds):
    storms = [stage.start(*pinned(cpu, "./storm", seconds)) for cpu in CPUS]
    return sum(float(storm.finish().stdout) for storm in storms)


def unprofiled(stage, seconds):
    processes_a_second(stage, WARM_UP)
    return processes_a_second(stage, seconds)


def profiled(stage, seconds):
    """The storm's rate, and the daemon's CPU seconds for each process."""
    brood = Daemon(stage)
    processes_a_second(stage, WARM_UP)
    before = brood.meter.cpu_seconds()
    rate = processes_a_second(stage, seconds)
    own = brood.meter.cpu_seconds() - before
    profile = brood.stop()
    assert profile.count, "it sampled nothing"
    assert not profile.losses.keys() & {"process_event_lost", "mapping_event_lost"}, profile
    return rate, own / (rate * seconds)


def bounds_of_median(values):
    """With 95% confidence, whatever their distribution."""
    rank = max(int(len(values) / 2 - 0.98 * len(values) ** 0.5) - 1, 0)
    return sorted(values)[rank], sorted(values)[-1 - rank]


def is_known(slowed, percent):
    low, high = bounds_of_median(slowed)
    return len(slowed) >= LEAST_ROUNDS and high - low <= percent / 100


def main(options):
    with Stage() as stage:
        stage.compile("storm.c", "storm")
        free, runs, slowed, added = [unprofiled(stage, options.seconds)], [], [], []
        for _ in range(options.rounds):
            runs.append(profiled(stage, options.seconds))
            free.append(unprofiled(stage, options.seconds))
            rate, usual = runs[-1][0], fmean(free[-2:])
            slowed.append(1 - rate / usual)
            added.append(len(CPUS) * (1 / rate - 1 / usual))
            if is_known(slowed, options.width):
                break

    rates, own = zip(*runs, strict=True)
    row = {
        "rounds": len(runs),
        "processes a second": spread(free, ".0f"),
        "with the daemon": spread(rates, ".0f"),
        "slowed by": spread(slowed, ".1%"),
        "that median, at 95%": "{:.1%} to {:.1%}".format(*bounds_of_median(slowed)),
        "µs added to each": spread(1e6 * seconds for seconds in added),
        "the daemon's own CPU, µs": spread(1e6 * seconds for seconds in own),
    }
    print_table("A storm of fork and exec on every CPU", [row])
    share = median(slowed)
    script.goal("Storm", f"slowed by {share:.1%}", f"under {MOST:.0%}", share < MOST)


script = Script(__doc__)
script.number("--rounds", 80, "the most runs with the daemon")
script.number("--width", 2.5, "of the confidence interval at which to end, in percent")
script.number("--seconds", 0.5, "length of a run")
script.run(main)
