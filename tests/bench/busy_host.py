#!/usr/bin/env python3
"""The share of a busy host's CPU that the daemon takes at its defaults, writing included.

Each CPU runs four Python workers that go through 10,000 stacks about 35 frames deep. The cost is
the daemon's CPU time over whole intervals, with its children's, and the time that the workers lose
to its samples. A warm-up comes first, in which each file is indexed once. The verdict is on the
mean of several intervals in a row, since the daemon forgets unwind rules every two minutes.
"""

import time
from statistics import fmean

from bench.kit import daemon, programs
from bench.kit.interruptions import ClockWatcher, ns_lost_in_step, since
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import CPUS, Stage

WORKLOAD = ["--processes", 4, "--stacks", 10_000]
MOST = 0.001
IN_PROGRAMS = "of the workers' loss, in BPF programs"


def measure(interval, rounds):
    """Each part of the cost in each interval, as a share of all CPUs."""
    with Stage() as stage, programs.timed():
        targets = [ClockWatcher(stage, *WORKLOAD, cpu=cpu) for cpu in CPUS]
        brood = daemon.Daemon(stage, interval)
        for target in targets:
            target.begin("measured", rounds * interval + daemon.WARM_UP_SECONDS)
        brood.warm_up()
        warm = time.monotonic_ns()
        uses = [brood.measure_next_interval() for _ in range(rounds)]

        profile = brood.latest_profile()
        share = profile.under("measured").seconds / (interval * len(CPUS))
        assert share > 0.8, f"the workers got {share:.0%} of the CPU; is something else running?"
        lost = [ns_lost_in_step(since(warm, target.report()), daemon.HZ) for target in targets]
        assert all(lost), "the samples can't be told from other interruptions"
    parts = {
        "the daemon, sampling": [use.sampling / len(CPUS) for use in uses],
        "the daemon, writing": [use.writing / len(CPUS) for use in uses],
        "lost by the workers": rounds * [fmean(lost) * daemon.HZ / 1e9],
    }
    in_programs = [use.programs / len(CPUS) for use in uses]
    assert fmean(in_programs) < fmean(parts["lost by the workers"]), "the wrong gaps were counted"
    together = [*map(sum, zip(*parts.values(), strict=True))]
    return parts | {"together": together, IN_PROGRAMS: in_programs}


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
    own = fmean(parts["the daemon, sampling"]) + fmean(parts["the daemon, writing"])
    times = own / fmean(parts[IN_PROGRAMS])
    script.goal("The daemon", f"{times:.2f} times its programs", "at most 1", times <= 1)


script = Script(__doc__)
script.number("--rounds", 4, "intervals to measure")
script.number("--seconds", daemon.INTERVAL, "length of an interval; a shorter one costs more")
script.run(main)
