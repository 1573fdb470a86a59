#!/usr/bin/env python3
"""The share of a busy host's CPU that the daemon takes at its defaults, writing included.

Each CPU runs four Python workers that go through 10,000 stacks about 35 frames deep. The cost is
the daemon's CPU time over whole intervals, and the time that the workers lose to its samples.
Short intervals come first, so that each file's symbols have been read once. The verdict is on the
mean of several in a row, since the daemon forgets unwind rules every two minutes.
"""

from statistics import fmean

from bench.kit import daemon
from bench.kit.interruptions import ClockWatcher, ns_lost_in_step
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import CPUS, Stage

WORKLOAD = ["--processes", 4, "--stacks", 10_000]
EXTRA_SECONDS = daemon.WARM_UP_PROFILES * daemon.WARM_UP_INTERVAL + 1
MOST = 0.001


def measure(interval, rounds):
    """Each part of the cost in each interval, as a share of all CPUs."""
    with Stage() as stage:
        targets = [ClockWatcher(stage, *WORKLOAD, cpu=cpu) for cpu in CPUS]
        brood = daemon.Daemon(stage, daemon.WARM_UP_INTERVAL)
        for target in targets:
            target.begin("measured", rounds * interval + EXTRA_SECONDS)
        brood.warm_up(then=interval)
        uses = [brood.measure_next_interval() for _ in range(rounds)]

        profile = brood.latest_profile()
        share = profile.under("measured").seconds / (interval * len(CPUS))
        assert share > 0.8, f"the workers got {share:.0%} of the CPU; is something else running?"
        lost = [ns_lost_in_step(target.report(), daemon.HZ) for target in targets]
        assert all(lost), "the samples can't be told from other interruptions"
    parts = {
        "the daemon, sampling": [use.sampling / len(CPUS) for use in uses],
        "the daemon, writing": [use.writing / len(CPUS) for use in uses],
        "lost by the workers": rounds * [fmean(lost) * daemon.HZ / 1e9],
    }
    return parts | {"together": [*map(sum, zip(*parts.values(), strict=True))]}


def main(options):
    parts = measure(options.seconds, options.rounds)
    rows = [
        {
            "": name,
            "of all CPUs": spread(shares, ".3%"),
            "µs a sample": spread(1e6 * share / daemon.HZ for share in shares),
        }
        for name, shares in parts.items()
    ]
    print_table(f"A busy host, {daemon.HZ} Hz, a profile each {options.seconds:g} s", rows)
    share = fmean(parts["together"])
    script.goal("Busy host, mean", f"{share:.3%} of the CPU", f"under {MOST:.1%}", share < MOST)


script = Script(__doc__)
script.number("--rounds", 4, "intervals to measure")
script.number("--seconds", daemon.INTERVAL, "length of an interval; a shorter one costs more")
script.run(main)
