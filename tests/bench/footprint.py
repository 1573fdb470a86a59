#!/usr/bin/env python3
"""The daemon's memory while 200 Python processes compute with numpy.

Resident pages count once each, shared libraries included; so do BPF maps, BPF programs and perf's
buffers. The intervals are short, so the rate is raised until a profile has as many samples as one
at the defaults. The peak is the most seen by polling, with the child that reads symbols.
"""

import os
import time
from statistics import median

from bench.kit import daemon
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import CPUS, PYTHON_WITH_NUMPY, Stage

PROCESSES, PROFILES = 200, 2
MOST_MB, MOST_PEAK_MB = 26, 41


def measure(interval):
    """The largest footprint while it only samples, after a profile has been written; and of all."""
    with Stage() as stage:
        everywhere = ["taskset", "--cpu-list", ",".join(map(str, CPUS)), "nice", "-n", 19]
        crowd = stage.start(*everywhere, PYTHON_WITH_NUMPY, "numpy_crowd.py", PROCESSES)
        crowd.wait_for_line("ready")
        hz = round(daemon.HZ * daemon.INTERVAL / interval)
        brood = daemon.Daemon(stage, interval, hz=hz)
        crowd.tell()

        seen = []

        def poll():
            seen.append(brood.meter.memory())
            time.sleep(0.01)

        for _ in range(PROFILES):
            brood.wait_for_profile(meanwhile=poll)
        time.sleep(0.8 * interval)
        usual = brood.meter.memory()

        sampled = brood.latest_profile().under("compute").label_values("pid")
        assert len(sampled) > 0.8 * PROCESSES, f"only {len(sampled)} processes were sampled"
        return usual, max(usual, *seen, key=sum)


def main(options):
    os.nice(-10)  # or the crowd would starve the polling
    usual, peak = zip(*(measure(options.seconds) for _ in range(options.rounds)), strict=True)
    rows = [
        {
            "": moment,
            "in all, MB": spread(one.total for one in footprints),
            "heap and stacks": spread(one.anonymous for one in footprints),
            "mapped files": spread(one.files for one in footprints),
            "BPF and perf": spread(one.kernel for one in footprints),
        }
        for moment, footprints in {"late in an interval": usual, "peak": peak}.items()
    ]
    print_table(f"{PROCESSES} processes with numpy", rows)
    for what, footprints, most in ("Memory", usual, MOST_MB), ("Peak", peak, MOST_PEAK_MB):
        size = median(one.total for one in footprints)
        script.goal(what, f"{size:.1f} MB", f"at most {most} MB", round(size) <= most)


script = Script(__doc__)
script.number("--rounds", 2, "runs of the daemon")
script.number("--seconds", 3.0, "length of an interval")
script.run(main)
