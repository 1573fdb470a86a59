#!/usr/bin/env python3
"""The time and memory that `brood heap` takes on a large heap, and whether its target notices."""

import json
import re
import statistics
import time
from pathlib import Path
from typing import NamedTuple

from bench.kit import memory
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import Stage
from harness import interpreters

PYTHONS = {name: name for name in ("3.8", "debian", "3.14", "3.14t")}
MOST_SECONDS, MOST_MEGABYTES = 2, 100


class Run(NamedTuple):
    seconds: float
    megabytes: float
    objects: int


def wakes(process):
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))


def read_heap(stage, target, sessions):
    """Memory is the most that brood and its helpers have had resident, looked at every 5 ms."""
    with (stage.folder / "heap.json").open("w+") as output:
        start, megabytes = time.monotonic(), 0
        brood = stage.start_metered(stage.brood, "heap", "--json", target.pid, stdout=output)
        while brood.process.status is None:
            megabytes = max(megabytes, memory.rough_megabytes(brood.pids()))
            time.sleep(0.005)
        seconds = time.monotonic() - start
        brood.process.finish()
        output.seek(0)
        (process,) = json.load(output)["processes"]
    counts = {row["name"]: row["count"] for row in process["types"]}
    assert counts["__main__.Session"] == sessions
    assert (process["holders"][0]["path"], process["holders"][0]["length"]) == (
        "__main__.SESSIONS",
        sessions,
    )
    return Run(seconds, megabytes, sum(counts.values()))


def main(options):
    rows, medians, woken = [], [], 0
    for name in options.pythons:
        with Stage() as stage:
            target = stage.start(interpreters.named(name), "large_heap.py", options.objects)
            target.wait_for_line("ready")
            time.sleep(0.5)  # for it to fall asleep
            before = wakes(target)
            runs = [read_heap(stage, target, options.objects // 4) for _ in range(options.rounds)]
            woken += wakes(target) - before
        seconds, megabytes, objects = zip(*runs, strict=True)
        medians.append((statistics.median(seconds), max(megabytes)))
        rows.append(
            {
                "Python": name,
                "objects": f"{objects[0]:,}",
                "seconds": spread(seconds, ".2f"),
                "MB": spread(megabytes, ".0f"),
            }
        )
    print_table("brood heap", rows)

    seconds, megabytes = map(max, zip(*medians, strict=True))
    script.goal("time", f"{seconds:.2f} s", f"under {MOST_SECONDS} s", seconds < MOST_SECONDS)
    script.goal(
        "memory", f"{megabytes:.0f} MB", f"under {MOST_MEGABYTES} MB", megabytes < MOST_MEGABYTES
    )
    script.goal("times that the target was stopped or woken", woken, 0, woken == 0)


script = Script(__doc__)
script.number("--objects", 5_000_000, "objects in the target")
script.number("--rounds", 5, "readings of each target")
script.subset("--pythons", PYTHONS)
script.run(main)
