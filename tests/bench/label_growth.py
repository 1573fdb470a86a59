#!/usr/bin/env python3
"""What labels cost in all, for an application of the usual size and for one ten times as large.

That is the daemon's CPU time and its BPF programs' run time. A second daemon, with
--no-request-labels, samples the same server at once, and nothing else. Each profile has as many
samples as one of a busy CPU at the defaults.
"""

import os
import time

from bench.kit import daemon, programs
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import TARGET_CPU, Stage
from labels.frameworks import NEWEST

HZ, INTERVAL, SECONDS = 499, 2, 6
SIZES = ((50, 30), (500, 300))  # routes, and frames in a handler's stack


def cpu_seconds(brood):
    return brood.meter.cpu_seconds() + programs.run_seconds(brood.meter.process.popen.pid)


def routes_found(brood):
    return len(brood.latest_profile().under("handle").label_values("route") - {None})


def us_a_sample(broods):
    """Of each, over the same few profiles."""
    before = [*map(cpu_seconds, broods)]
    time.sleep(SECONDS)
    return [
        1e6 * (cpu_seconds(b) - t) / (HZ * SECONDS) for b, t in zip(broods, before, strict=True)
    ]


def measure(routes, depth, rounds):
    with Stage() as stage, programs.timed():
        server = NEWEST.start(stage, "many_routes.py", routes, depth).wait_for_line("ready")
        os.sched_setaffinity(server.popen.pid, [TARGET_CPU])
        plain, labelling = broods = [
            daemon.Daemon(stage, INTERVAL, "--pids", server.pid, *options, hz=HZ)
            for options in (["--no-request-labels"], [])
        ]
        for brood in broods:
            brood.warm_up()
        costs = [us_a_sample(broods) for _ in range(rounds)]
        assert not routes_found(plain)
        assert routes_found(labelling) > routes / 2
    return {
        "": f"{routes} routes, {depth} frames",
        "without": spread(without for without, _ in costs),
        "added": spread(with_labels - without for without, with_labels in costs),
    }


def main(options):
    print_table("µs a sample", [measure(*size, options.rounds) for size in SIZES])


script = Script(__doc__)
script.number("--rounds", 7, "stretches to measure at each size")
script.run(main)
