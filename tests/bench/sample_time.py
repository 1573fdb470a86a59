#!/usr/bin/env python3
"""How long a sample holds its CPU: beside idle threads, and in targets that are hard to read."""

import time
from pathlib import Path
from statistics import median

from bench.kit.script import Script, interleave, print_table, spread
from bench.kit.stage import TARGET_CPU, Stage, pinned
from harness import beds, interpreters, pprof
from harness.process import eventually

HZ = 499  # so that samples outnumber the kernel's own ticks
CROWD = 3500
MOST_GROWTH = 2
MOST_US = 1100

THREADS = [
    ("2.7", "python"),
    ("2.7", "native"),
    ("3.14", "python"),
    ("3.14", "native"),
    ("pypy3", "native"),
]
HARD = {
    "1,000 different functions, 3.11": ("debian", "deep"),
    "the same with names of 15,000 characters": ("debian", "long names"),
    "a ring of 100,000 scattered thread states": ("3.14", "ring"),
}
WALL_CROWDS = (1000, 10_000)
STARTED_MS = 10  # the worker takes less than this before its first round
MOST_WALL_GROWTH = 20  # a search for each thread would give 100


def start_target(stage, python, *arguments):
    stage.compile("libgaps.c", "libgaps.so", "-shared", "-fPIC")
    program = beds.require_command(python) if python == "pypy3" else interpreters.named(python)
    target = stage.start(*pinned(TARGET_CPU, program, "hard_to_read.py", *arguments))
    return target.wait_for_line("ready")


def sample_us(python, shape, threads, seconds):
    """The median sample, and the 95th percentile. The longest gaps are taken to be the samples."""
    with Stage() as stage:
        target = start_target(stage, python, shape, threads, seconds)
        recording = stage.record("-p", target.pid, hz=HZ)
        [report] = target.tell().finish().reports
        recording.finish()
    samples = sorted(report["gaps"], reverse=True)[: int(report["watched"] / 1e9 * HZ)]
    return median(samples) / 1e3, samples[len(samples) // 20] / 1e3


def first_round_ms(threads):
    """The worker's CPU time until it has read each thread once."""

    def worker_ms():
        folders = [Path("/proc", pid) for pid in brood.pids()]
        workers = [path for path in folders if (path / "comm").read_text() == "brood-wall\n"]
        return sum(int((path / "schedstat").read_text().split()[0]) for path in workers) / 1e6

    with Stage() as stage:
        target = start_target(stage, "2.7", "python", threads, 0)
        options = ("--mode", "wall", "-F", 1, "--python-only", "-p", target.pid, "-o", "wall.pb.gz")
        brood = stage.start_metered(stage.brood, "record", *options)
        eventually(lambda: worker_ms() > STARTED_MS)
        before, used = 0, worker_ms()
        while used != before:
            time.sleep(0.1)
            before, used = used, worker_ms()
        brood.interrupt()
        waiting = pprof.read(stage.folder / "wall.pb.gz").under("wait")
        assert len(waiting.label_values("tid")) == threads
    return used


def show_threads(options):
    cases = [(*case, threads) for case in THREADS for threads in (0, CROWD)]
    times = interleave(options.rounds, cases, lambda case: sample_us(*case, options.seconds)[0])
    rows = []
    for case in THREADS:
        alone, crowded = times[*case, 0], times[*case, CROWD]
        ratios = [after / before for before, after in zip(alone, crowded, strict=True)]
        name = f"{case[0]}, a {case[1]} thread"
        rows.append({"": name, "alone": spread(alone), f"beside {CROWD}": spread(crowded)})
        growth = median(ratios)
        script.goal(name, f"{growth:.2f} times", f"{MOST_GROWTH} times", growth <= MOST_GROWTH)
    print_table("µs a sample, beside idle threads", rows)


def show_hard(options):
    times = interleave(
        options.rounds, HARD, lambda name: sample_us(*HARD[name], 0, options.seconds)
    )
    rows = []
    for name, results in times.items():
        usual, long = zip(*results, strict=True)
        rows.append({"": name, "median": spread(usual, ".0f"), "95%": spread(long, ".0f")})
        script.goal(name, f"{median(long):.0f} µs", f"{MOST_US} µs", median(long) <= MOST_US)
    print_table("µs a sample, of targets that are hard to read", rows)


def show_first_round(options):
    times = interleave(options.rounds, WALL_CROWDS, first_round_ms)
    rows = [{"idle threads": count, "ms": spread(ms, ".0f")} for count, ms in times.items()]
    print_table("The first round of wall time on 2.7", rows)
    growth = median(many / few for few, many in zip(*times.values(), strict=True))
    met = growth <= MOST_WALL_GROWTH
    script.goal("ten times the threads", f"{growth:.1f} times", f"{MOST_WALL_GROWTH} times", met)


def main(options):
    for show in options.parts.values():
        show(options)


script = Script(__doc__)
script.number("--rounds", 3, "runs of each case")
script.number("--seconds", 1.0, "length of each run")
script.subset("--parts", {"threads": show_threads, "hard": show_hard, "wall": show_first_round})
script.run(main)
