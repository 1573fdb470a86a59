#!/usr/bin/env python3
"""joining.py [CPUS]: the CPU time that `brood report` takes over a busy host's day, and Go's pprof.

The host is made up, and has 8 CPUs by default. They never idle, are sampled at 19 Hz, and run four
workers each. Stacks are about 30 frames deep, drawn by Zipf's law from 100,000.
"""

import gzip
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness import pprof
from harness.beds import BEDS, BROOD
from report.stored import SECOND, START, Stored, message

CPUS = int(sys.argv[1]) if len(sys.argv) > 1 else 8
HZ, WORKERS, STACKS = 19, 4 * CPUS, 100_000
MINUTES = 1440
DISTINCT_MINUTES = 60  # making them takes longer than joining them, so the day repeats an hour
GO_MINUTES = 60  # Go's pprof holds all its inputs at once, so it gets an hour
GOAL_CPU_SECONDS = CPUS

# A child's peak of memory starts at its parent's, so commands get a small parent.
ACCOUNTANT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


def application_stacks(dice):
    frames = [(f"f{n // 4}", f"/srv/app/m{n // 80}.py", n % 4 + 1) for n in range(20_000)]
    stacks = [tuple(frames[:24])]
    while len(stacks) < STACKS:
        base = stacks[int(len(stacks) * dice.random() ** 3)]
        kept = base[: min(dice.randint(max(len(base) - 6, 4), len(base)), 50)]
        stacks.append((*kept, *dice.choices(frames, k=dice.randint(2, 7))))
    return stacks


def write_day(folder):
    dice = random.Random(1)
    stacks = application_stacks(dice)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, STACKS + 1)))
    bodies = []
    for _ in range(DISTINCT_MINUTES):
        drawn = dice.choices(range(STACKS), cum_weights=weights, k=CPUS * HZ * 60)
        profile = Stored(start=0, hz=HZ)
        for (stack, worker), count in Counter((s, dice.randrange(WORKERS)) for s in drawn).items():
            labels = {"pid": 100 + worker, "tid": 100 + worker, "process": "gunicorn"}
            profile.add(count, *stacks[stack], **labels, container=f"web-{worker % 8}")
        bodies.append(gzip.compress(profile.encode(), 6))

    # A later field replaces an earlier one, so a second gzip member can give each its own start.
    for minute in range(MINUTES):
        start = gzip.compress(message(f9=(START + 60 * minute) * SECOND))
        (folder / f"{minute:04}.pb.gz").write_bytes(bodies[minute % DISTINCT_MINUTES] + start)
    return len(profile.samples)


def measure(*command):
    start = time.monotonic()
    output = subprocess.check_output([sys.executable, "-c", ACCOUNTANT, *command], text=True)
    cpu_seconds, kibibytes = map(float, output.split())
    return Cost(time.monotonic() - start, cpu_seconds, kibibytes / 1024)


def main(scratch):
    day, joined = scratch / "day", scratch / "joined.pb.gz"
    day.mkdir()
    rows = write_day(day)
    files = sorted(day.iterdir())
    size = sum(file.stat().st_size for file in files) / 2**20
    print(f"{CPUS} CPUs: {MINUTES} profiles of about {rows} distinct samples, {size:.0f} MiB")

    environment = os.environ | {"GOCACHE": str(BEDS / "pprof")}
    go = subprocess.check_output(["go", "tool", "-n", "pprof"], env=environment, text=True).strip()
    runs = {
        "brood, a day": [BROOD, "report", day, "-o", joined],
        "brood, a day's page": [BROOD, "report", day, "-o", scratch / "day.html"],
        "brood, an hour": [BROOD, "report", *files[:GO_MINUTES], "-o", scratch / "hour.pb.gz"],
        "pprof, an hour": [go, "-proto", f"-output={scratch}/go.pb.gz", *files[:GO_MINUTES]],
        "brood, a tenth": [BROOD, "report", *files[: MINUTES // 10], "-o", scratch / "part.pb.gz"],
    }
    costs = {}
    for name, command in runs.items():
        seconds, cpu_seconds, mebibytes = costs[name] = measure(*command)
        print(f"{name:20} {seconds:6.1f} s {cpu_seconds:6.1f} s CPU {mebibytes:6.0f} MiB")

    whole, _, hour, go_hour, tenth = costs.values()
    share = hour.cpu_seconds / go_hour.cpu_seconds
    growth, memory = whole.cpu_seconds / tenth.cpu_seconds, whole.mebibytes / tenth.mebibytes
    goals = {
        "no sample is lost": pprof.read(joined).count == MINUTES * CPUS * HZ * 60,
        f"a day takes at most {GOAL_CPU_SECONDS} s of CPU": whole.cpu_seconds <= GOAL_CPU_SECONDS,
        f"an hour takes {share:.2f} times pprof's CPU": share < 1,
        f"ten times the files take {growth:.1f} times the CPU": growth < 11,
        f"ten times the files take {memory:.2f} times the memory": memory < 1.25,
    }
    for goal, met in goals.items():
        print("met:   " if met else "MISSED:", goal)
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="brood-bench-") as name:
        sys.exit(main(Path(name)))
