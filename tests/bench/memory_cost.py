#!/usr/bin/env python3
"""How much a memory profile slows a process down, beside memray and tracemalloc.

brood runs only in faults and system calls, so a request's Python, which has none, is its clock:
the machine's drift cancels out. The others slow that Python, and are timed against the run before.
"""

import time
from statistics import median
from typing import NamedTuple

from bench.kit.profilers import PEERS
from bench.kit.script import Script, interleave, print_table, spread
from bench.kit.stage import PROFILER_CPU, TARGET_CPU, Stage, pinned
from daemon.kernel_objects import bpf_objects, bpftool
from harness import beds, pprof

RATES = 15_000, 150_000  # faults a second
MOST = 0.01  # at the first
WARM_UP = 0.1
MEMORY_HOOKS = {"note_page", "sample_touch", "sample_kill"}
BROODS = {"brood, memory": ["--mode", "memory"], "brood, CPU time": []}
INSIDE = "memray", "tracemalloc"


class Run(NamedTuple):
    """The means of its requests."""

    python: float
    paging: float
    faults: float

    @property
    def seconds(self):
        return self.python + self.paging

    @property
    def in_own_time(self):
        return self.seconds / self.python


class Cost(NamedTuple):
    slowdowns: list  # at each rate
    own_share: float = 0  # of a core, at the last rate
    hooks: frozenset = frozenset()


class Server:
    def __init__(self, stage, seconds):
        self.seconds = seconds
        self.process = stage.start(*pinned(TARGET_CPU, PEERS / "bin/python", "faulting.py"))
        self.process.wait_for_line("ready")

    def run(self, pages, inside="none", seconds=None):
        before = len(self.process.reports)
        self.process.tell(f"{inside} {pages} {seconds or self.seconds}")
        [report] = self.process.wait_until(lambda: self.process.reports[before:])
        return Run(*(report[field] for field in Run._fields))

    def pages_for(self, rate):
        """How many a request must touch."""
        run = self.run(100, seconds=WARM_UP)
        share_paging = rate * run.paging / run.faults
        assert share_paging < 0.9, f"this machine can't take {rate} faults a second"
        return max(round(rate * run.python / (1 - share_paging)), 1)


def cost_inside(server, sizes, name):
    pairs = [(server.run(pages), server.run(pages, name)) for pages in sizes]
    return Cost([run.seconds / free.seconds - 1 for free, run in pairs])


def slowdown_at(rate, free, run):
    """Whole pages can't give the rate exactly, and brood's cost follows the faults."""
    return (run.in_own_time / free.in_own_time - 1) * rate / (free.faults / free.seconds)


def cost_of_brood(stage, server, sizes, options):
    free = [server.run(pages) for pages in sizes]
    command = [stage.brood, "record", *options, "-p", server.process.pid, "-o", "out.pb.gz"]
    brood = stage.start_metered(*pinned(PROFILER_CPU, *command))
    brood.process.wait_for_sampling()
    server.run(sizes[0], seconds=WARM_UP)
    runs = []
    for pages in sizes:
        began, used = time.monotonic(), brood.cpu_seconds()
        runs.append(server.run(pages))
        own_share = (brood.cpu_seconds() - used) / (time.monotonic() - began)
    programs = {bpftool("prog", "show", "id", id)["name"] for id in bpf_objects(brood, "prog")}
    brood.interrupt()
    assert pprof.read(stage.folder / "out.pb.gz").count, "it sampled nothing"
    return Cost([*map(slowdown_at, RATES, free, runs)], own_share, programs & MEMORY_HOOKS)


def main(options):
    beds.require((PEERS / "bin/memray").exists(), "memray", "run `sudo make bench`")
    with Stage() as stage:
        server = Server(stage, options.seconds)

        def measure(name):
            sizes = [server.pages_for(rate) for rate in RATES]
            if name in INSIDE:
                return cost_inside(server, sizes, name)
            return cost_of_brood(stage, server, sizes, BROODS[name])

        costs = interleave(options.rounds, [*BROODS, *INSIDE], measure)

    rows = [{"": name} for name in costs]
    for i, rate in enumerate(RATES):
        for row, rounds in zip(rows, costs.values(), strict=True):
            row[f"{rate:,} faults a second"] = spread((c.slowdowns[i] for c in rounds), ".2%")
    for row, rounds in zip(rows, costs.values(), strict=True):
        row["and of another core"] = spread((cost.own_share for cost in rounds), ".1%")
    print_table("Slowed by", rows)

    asked, unasked = (costs[name] for name in BROODS)
    assert all(cost.hooks == MEMORY_HOOKS for cost in asked), "the hooks have other names"
    slowdown = median(cost.slowdowns[0] for cost in asked)
    script.goal("Memory", f"slowed by {slowdown:.2%}", f"under {MOST:.0%}", slowdown < MOST)
    loaded = max(len(cost.hooks) for cost in unasked)
    script.goal("Not asked for", f"{loaded} of its hooks loaded", "none", not loaded)


script = Script(__doc__)
script.number("--rounds", 15, "runs of each profiler")
script.number("--seconds", 0.25, "length of a run")
script.run(main)
