#!/usr/bin/env python3
"""What wall time costs for idle threads at 19 Hz, alone and beside one that is active."""

import time
from statistics import median

from bench.kit.script import Script, interleave, print_table, spread
from bench.kit.stage import PYTHON, Stage
from harness import pprof

COUNTS = (0, 100, 1000, 10_000)
COMPANY = {"alone": (), "beside one that wakes 50 times a second": (50,)}
WARM_UP = 2.5  # for each stack and name to be read once
MOST = 0.01  # for 1,000 threads


def share_of_a_core(count, company, seconds):
    with Stage() as stage:
        crowd = stage.start(PYTHON, "crowd.py", count, *company).wait_for_line("ready")
        options = ("--mode", "wall", "-F", 19, "-p", crowd.pid, "-o", "wall.pb.gz")
        brood = stage.start_metered(stage.brood, "record", *options)
        brood.process.wait_for_sampling()
        time.sleep(WARM_UP)
        before = brood.cpu_seconds()
        time.sleep(seconds)
        used = brood.cpu_seconds() - before
        brood.interrupt()
        idle = pprof.read(stage.folder / "wall.pb.gz").under("idle")
        assert len(idle.label_values("tid")) == count
    return used / seconds


def main(options):
    cases = [(count, name) for count in COUNTS for name in COMPANY]
    shares = interleave(
        options.rounds,
        cases,
        lambda case: share_of_a_core(case[0], COMPANY[case[1]], options.seconds),
    )
    rows = [
        {"idle threads": count} | {name: spread(shares[count, name], ".2%") for name in COMPANY}
        for count in COUNTS
    ]
    print_table("Wall time: brood's CPU time, as a share of one core", rows)
    share = median(shares[1000, "alone"])
    script.goal("1,000 idle threads", f"{share:.2%} of a core", f"under {MOST:.0%}", share < MOST)


script = Script(__doc__)
script.number("--rounds", 1, "runs of each case")
script.number("--seconds", 5.0, "length of the measured stretch")
script.run(main)
