#!/usr/bin/env python3
"""The time from starting `brood record` to its first sample with Python frames, at its defaults.

The target names its function after the clock, so the profile itself says when that sample was.
"""

import time
from statistics import median

from bench.kit.interruptions import ClockWatcher
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import PYTHON, TARGET_CPU, Stage, pinned
from harness import pprof

CROWDS = (1, 200)  # Python processes on the host
MOST_MS = 100


def milliseconds_to_first_sample(stage):
    output = stage.folder / "profile.pb.gz"
    start = time.monotonic_ns() // 1_000_000
    stage.run(stage.brood, "record", "--duration=250ms", "-o", output)
    names = {name for sample in pprof.read(output).samples for name in sample.names}
    return min(int(name[3:]) for name in names if name.startswith("at_")) - start


def measure(processes, rounds):
    with Stage() as stage:
        if processes > 1:
            ClockWatcher(stage, "--idle", processes - 2)
        stage.start(*pinned(TARGET_CPU, PYTHON, "stopwatch.py")).wait_for_line("ready")
        return [milliseconds_to_first_sample(stage) for _ in range(rounds)]


def main(options):
    times = {processes: measure(processes, options.rounds) for processes in CROWDS}
    rows = [{"processes": n, "ms": spread(values, ".0f")} for n, values in times.items()]
    print_table("Start to first sample", rows)
    for processes, values in times.items():
        ms, what = median(values), f"First sample, {processes} running"
        script.goal(what, f"{ms:.0f} ms", f"under {MOST_MS} ms", ms < MOST_MS)


script = Script(__doc__)
script.number("--rounds", 5, "starts on each host")
script.run(main)
