#!/usr/bin/env python3
"""What a sample costs with brood, with its peers, and with an empty BPF program (the floor).

The profiler has one CPU and its target another. A sample's cost is the profiler's CPU time, plus
the time that the target loses beyond what it loses unprofiled, over a stretch that follows a
warm-up. Starting and writing the profile are given apart, as the fixed cost. Not counted for
anybody: caches that the target must fill again, ticks on idle CPUs, and later commands, such as
the `perf report` that does perf's unwinding.
"""

from statistics import median
from typing import NamedTuple

from bench.kit import trial
from bench.kit.interruptions import LONGEST_SAMPLE_NS
from bench.kit.profilers import PEER_PROFILERS, Brood, BroodOnNewest, Floor, Needs
from bench.kit.script import Script, interleave, print_table, spread


class Case(NamedTuple):
    title: str
    hz: int
    idle_workers: int
    most_of_floor: float | None


CASES = {
    "busy": Case("One busy process 30 frames deep", 499, 0, 2),
    "workers": Case("The same with 50 idle workers", 99, 50, None),
}
PROFILERS = {kind.name: kind for kind in (Floor, Brood, BroodOnNewest, *PEER_PROFILERS)}

LEGEND = f"""
In step: the target's loss again, from the gaps that keep step with a timer. It is less noisy, but
only some profilers have it, so it is not judged. Left out: the share of the time in gaps over
{LONGEST_SAMPLE_NS // 1000} µs during which the target was not blocked."""


def row(kind, trials):
    in_step = [t.lost_in_step_us for t in trials if t.lost_in_step_us]
    return {
        "profiler": f"{kind.name} {kind.version()}",
        "cost, µs": spread(t.cost_us for t in trials),
        "its own CPU": spread(t.own_us for t in trials),
        "lost by the target": spread(t.lost_us for t in trials),
        "in step": spread(in_step) if in_step else "",
        "Hz reached": spread((t.samples_a_second for t in trials), ".0f"),
        "fixed cost, ms": spread((t.fixed_ms for t in trials), ".0f"),
        "left out": f"{median(t.share_left_out for t in trials):.2%}",
    }


def judge(case, results):
    def ratio(kind, other):
        """Within each round, since the machine's speed drifts."""
        pairs = zip(results[kind], results[other], strict=True)
        return median(one.cost_us / another.cost_us for one, another in pairs)

    if case.most_of_floor and {Brood, Floor} <= results.keys():
        times, most = ratio(Brood, Floor), case.most_of_floor
        script.goal(case.title, f"{times:.2f} times the floor", f"at most {most}", times <= most)
    if Brood in results and (peers := [kind for kind in results if kind.is_python_peer]):
        cheapest = min(peers, key=lambda peer: ratio(peer, Brood))
        times = ratio(cheapest, Brood)
        print(f"The cheapest Python profiler, {cheapest.name}, costs {times:.1f} times as much.")


def compare(case, options):
    workload, needs = ["--idle", case.idle_workers], Needs(children=case.idle_workers > 0)

    results = interleave(
        options.rounds,
        options.profilers.values(),
        lambda kind: trial.run_at_rate_it_keeps(kind, workload, case.hz, options.seconds, needs),
    )
    rows = [row(kind, trials) for kind, trials in results.items()]
    print_table(f"{case.title}, {case.hz} Hz: for each sample of the busy process", rows)
    unprofiled = [t.unprofiled_share_lost for trials in results.values() for t in trials]
    print(f"\nUnprofiled, the target loses {spread(unprofiled, '.2%')} of its time between ticks.")
    judge(case, results)


def main(options):
    for case in options.cases.values():
        compare(case, options)
    print(LEGEND)


script = Script(__doc__)
script.number("--rounds", 7, "runs of each profiler")
script.number("--seconds", 1.5, "length of the measured stretch")
script.subset("--cases", CASES)
script.subset("--profilers", PROFILERS)
script.run(main)
