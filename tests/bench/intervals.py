#!/usr/bin/env python3
"""The daemon's CPU time beside its BPF programs' run time, with long intervals and short ones.

One process, 30 frames deep, is sampled at 499 Hz. The daemon's time includes its children's. Since
the machine's speed drifts, a daemon with each interval samples it at once, and nothing else.
"""

from statistics import median

from bench.kit import daemon, programs
from bench.kit.interruptions import ClockWatcher
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import Stage

HZ, SHORT = 499, 2
MOST_OF_PROGRAMS, MOST_OF_LONG = 0.5, 1.5


def measure(interval, rounds):
    """In µs a sample: the daemon with the long interval, its programs, and the other daemon."""
    with Stage() as stage, programs.timed():
        target = ClockWatcher(stage)
        target.begin("measured", rounds * interval + 3 * daemon.WARM_UP_SECONDS)
        short, long = (
            daemon.Daemon(stage, each, "--pids", target.process.pid, hz=HZ)
            for each in (SHORT, interval)
        )
        short.warm_up()
        long.warm_up()
        for _ in range(rounds):
            before = short.meter.cpu_seconds()
            use = long.measure_next_interval()
            other = (short.meter.cpu_seconds() - before) / interval
            rate = long.latest_profile().under("measured").count / interval
            assert rate > 0.9 * HZ, f"{rate:.0f} samples a second; is something else running?"
            yield [1e6 * share / rate for share in (use.own, use.programs, other)]


def main(options):
    rounds = [*measure(options.seconds, options.rounds)]
    headings = "the daemon", "its BPF programs", f"the daemon, with a profile every {SHORT} s"
    row = dict(zip(headings, map(spread, zip(*rounds, strict=True)), strict=True))
    print_table(f"One busy process, {HZ} Hz: µs a sample", [row])

    share = median(own / in_programs for own, in_programs, _ in rounds)
    measured, most = f"{share:.2f} times its programs", MOST_OF_PROGRAMS
    script.goal("The daemon", measured, f"at most {most}", share <= most)
    times = median(other / own for own, _, other in rounds)
    measured, most = f"{times:.2f} times that", MOST_OF_LONG
    script.goal(f"With a profile every {SHORT} s", measured, f"at most {most}", times <= most)


script = Script(__doc__)
script.number("--rounds", 3, "long intervals to measure")
script.number("--seconds", daemon.INTERVAL, "their length")
script.run(main)
