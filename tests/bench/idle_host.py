#!/usr/bin/env python3
"""The daemon's own CPU time on an idle host, at its defaults, writing included.

The host has 50 sleeping Python processes. Short intervals come first, one with some work in it,
so that symbols have been read. The verdict is on the mean of several intervals in a row, since one
that meets a new file costs many times as much as one that doesn't.
"""

from statistics import fmean

from bench.kit import daemon
from bench.kit.interruptions import ClockWatcher
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import Stage

MOST = 0.0002


def measure(interval, rounds):
    with Stage() as stage:
        target = ClockWatcher(stage, "--idle", 49)
        brood = daemon.Daemon(stage, interval)
        target.warm_up(daemon.WARM_UP_INTERVAL / 2)
        brood.warm_up()
        return [brood.measure_next_interval() for _ in range(rounds)]


def main(options):
    uses = measure(options.seconds, options.rounds)
    shares = [use.own for use in uses]
    row = {
        "of one core": spread(shares, ".4%"),
        "sampling, ms": spread(1000 * use.sampling * options.seconds for use in uses),
        "writing, ms": spread(1000 * use.writing * options.seconds for use in uses),
    }
    print_table(f"An idle host, a profile each {options.seconds:g} s", [row])
    share = fmean(shares)
    script.goal("Idle host, mean", f"{share:.4%} of one core", f"under {MOST:.2%}", share < MOST)


script = Script(__doc__)
script.number("--rounds", 3, "intervals to measure")
script.number("--seconds", daemon.INTERVAL, "length of an interval; a shorter one costs more")
script.run(main)
