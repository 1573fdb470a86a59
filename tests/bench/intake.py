#!/usr/bin/env python3
"""How many samples a second the daemon can take in on one core.

A copy of brood, programs/replay.c, records real samples and replays them through the real intake:
parsing, unwinding, interleaving and counting. The first pass meets each stack and unwind rule for
the first time. The later ones, which are judged, meet them again, as most samples of a large host
do. The profile that it then writes must hold every sample.
"""

from statistics import median

from bench.kit.interruptions import ClockWatcher
from bench.kit.script import Script, print_table, spread
from bench.kit.stage import PYTHON_WITH_NUMPY, TARGET_CPU, Stage, pinned
from harness import beds, pprof

RECORDING_HZ = 9999
LEAST = 250_000


def start_python(stage):
    target = ClockWatcher(stage, "--processes", 20, "--stacks", 10_000)
    target.begin("measured", 3600)
    return target.process


def start_numpy(stage):
    crowd = stage.start(*pinned(TARGET_CPU, PYTHON_WITH_NUMPY, "numpy_crowd.py", 20))
    return crowd.wait_for_line("ready").tell()


WORKLOADS = {"python": (start_python, "measured"), "numpy": (start_numpy, "compute")}


def replay(start_workload, function, options):
    """What the program said of each pass, and the CPU seconds that it took to write the profile."""
    settings = {"REPLAY_SAMPLES": str(options.samples), "REPLAY_PASSES": str(1 + options.rounds)}
    with Stage() as stage:
        output, target = stage.folder / "profile.pb.gz", start_workload(stage)
        arguments = ["record", "-F", RECORDING_HZ, "-o", output, "--children", "-p", target.pid]
        meter = stage.start_metered(beds.BUILD / "bench/replay", *arguments, env=settings)
        meter.process.wait_until(lambda: len(meter.process.reports) > options.rounds)
        before = meter.cpu_seconds()
        passes = meter.interrupt().reports
        writing = meter.cpu_seconds() - before
        profile = pprof.read(output)

    assert profile.count == sum(one["periods"] for one in passes), profile
    assert profile.under(function).count > 0.7 * profile.count, profile
    assert "native_shed" not in profile.losses, "samples without a stack are quicker to take in"
    return passes, writing


def main(options):
    rows = []
    for name, workload in options.workloads.items():
        passes, writing = replay(*workload, options)
        first, *later = (1e9 * one["samples"] / one["ns"] for one in passes)
        rows.append(
            {
                "20 processes of": name,
                "samples a second": spread(later, ",.0f"),
                "in the first pass": f"{first:,.0f}",
                "bytes a sample": f"{passes[0]['bytes'] / passes[0]['samples']:,.0f}",
                "writing, ms": f"{1000 * writing:.0f}",
            }
        )
        rate = median(later)
        script.goal(f"Intake, {name}", f"{rate:,.0f} a second", f"{LEAST:,}", rate >= LEAST)
    print_table("Replayed samples", rows)


script = Script(__doc__)
script.number("--rounds", 20, "passes after the first")
script.number("--samples", 20_000, "samples to record")
script.subset("--workloads", WORKLOADS)
script.run(main)
