#!/usr/bin/env python3
"""How brood's cost and memory grow at ten times the processes, threads, depth and distinct stacks.

Processes and threads take turns on one CPU, so each is sampled and the samples stay as many. Costs
are measured as in cost.py. Growth is linear at worst if nothing rises more than tenfold.
"""

from statistics import median

from bench.kit import trial
from bench.kit.profilers import Brood, Needs
from bench.kit.script import Script, interleave, print_table, spread

HZ = 1999  # so that a short run samples each worker several times
FACTOR = 10
SIZES = {"processes": 50, "threads": 50, "depth": 30, "stacks": 300}
WARM_UP = 3  # so that each worker has had a turn, and meeting it is part of the fixed cost


def measure(dimension, size, seconds):
    run = trial.run(Brood, [f"--{dimension}", size], HZ, seconds, Needs(children=True), WARM_UP)
    return {
        "own CPU, µs a sample": run.own_us,
        "lost, µs a sample": run.lost_us,
        "fixed cost, ms": run.fixed_ms,
        "memory, MB": run.megabytes,
    }


def column(runs, figure):
    return [run[figure] for run in runs]


def compare(dimension, small, options):
    """Returns the rows of a table."""
    sizes = small, FACTOR * small
    runs = interleave(options.rounds, sizes, lambda n: measure(dimension, n, options.seconds))
    few, many = runs.values()
    growth = {name: median(column(many, name)) / median(column(few, name)) for name in few[0]}

    worst = max(growth, key=growth.get)
    measured = f"{growth[worst]:.1f} times in {worst}"
    script.goal(f"Ten times the {dimension}", measured, "linear", growth[worst] <= FACTOR)
    return [
        *(
            {"": f"{dimension}: {size}"}
            | {name: spread(column(runs[size], name)) for name in growth}
            for size in sizes
        ),
        {"": "grown by"} | {name: f"{times:.1f} times" for name, times in growth.items()},
    ]


def main(options):
    rows = [row for item in options.dimensions.items() for row in compare(*item, options)]
    print_table(f"Growth, at {HZ} Hz", rows)


script = Script(__doc__)
script.number("--rounds", 3, "runs at each size")
script.number("--seconds", 1.5, "length of the measured stretch")
script.subset("--dimensions", SIZES)
script.run(main)
