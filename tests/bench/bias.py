#!/usr/bin/env python3
"""The share of their true time that brood finds for rhythmic work and for short waits.

The truth is the workload's own clock. Each case runs until sampling noise is well below its margin.
"""

from math import sqrt

from bench.kit.script import Script, print_table
from bench.kit.stage import CPUS, PROFILER_CPU, TARGET_CPU, Stage, pinned
from harness.host import Recording
from harness.interpreters import DEBIAN

WAIT_MARGIN = 0.1
MOST_DEVIATIONS = 4  # of what independent samples would give

# The mode, brood's rate, the work's rate, and the share of the time that it works.
RHYTHMS = {
    "second": ("cpu", 19, 1, 0.5),
    "tenth": ("cpu", 20, 10, 1),
    "same": ("cpu", 99, 99, 1),
    "gil": ("gil", 100, 50, 0.5),
    "wall": ("wall", 100, 100, 0.5),
}

OWN, OTHER, ANY = TARGET_CPU, PROFILER_CPU, ",".join(map(str, CPUS))

# brood's CPUs and priority, and the target's.
PLACES = {
    "same": (OWN, "nice -n 0", OWN, "nice -n 0"),
    "target-favoured": (OWN, "nice -n 0", OWN, "nice -n -15"),
    "target-real-time": (OWN, "nice -n 0", OWN, "chrt --fifo 1"),
    "brood-favoured": (OWN, "nice -n -15", OWN, "nice -n 0"),
    "brood-humble": (OWN, "nice -n 19", OWN, "nice -n 0"),
    "apart": (OTHER, "nice -n 0", OWN, "nice -n 0"),
    "unpinned": (ANY, "nice -n 0", ANY, "nice -n 0"),
}
STEPS = ("work=8", "cache=1", "database=15")


def measure(place, mode, hz, *workload):
    """The profile, and the true seconds by function."""
    own_cpus, own_priority, cpus, priority = place
    with Stage() as stage:
        output = stage.folder / "profile.pb.gz"
        command = (stage.brood, "record", "--mode", mode, "-F", hz, "-o", output)
        brood = stage.start(*pinned(own_cpus, *own_priority.split(), *command))
        recording = Recording(brood.wait_for_sampling(), output)
        stage.introduce(DEBIAN)
        (report,) = stage.run(*pinned(cpus, *priority.split(), DEBIAN, *workload)).reports
        return recording.stop(), report["spent"]


def rhythm_row(name, mode, hz, rate, duty, seconds):
    profile, spent = measure(PLACES["same"], mode, hz, "clockwork.py", rate, seconds, duty)
    running = profile.where(lambda sample: sample.labels.get("state", "running") == "running")
    found = {job: running.under(job).seconds for job in spent}
    shares = [found[job] / spent[job] for job in spent]
    worst = max(abs(found[job] - spent[job]) / sqrt(spent[job] / hz) for job in spent)
    target = f"within {MOST_DEVIATIONS}"
    script.goal(f"Rhythm: {name}", f"{worst:.1f} deviations", target, worst <= MOST_DEVIATIONS)
    return {
        "": f"{mode} at {hz} Hz, of work at {rate} Hz",
        "each of ten jobs": f"{min(shares):.0%} to {max(shares):.0%}",
        "all": f"{sum(found.values()) / sum(spent.values()):.1%}",
    }


def wait_row(name, place, hz, seconds):
    profile, spent = measure(place, "wall", hz, "short_wait.py", seconds, *STEPS)
    shares = {step: profile.under(step).seconds / spent[step] for step in spent}
    share = shares["cache"]
    met = abs(share - 1) <= WAIT_MARGIN
    script.goal(f"Short wait: {name}", f"{share:.0%}", f"within {WAIT_MARGIN:.0%}", met)
    return {"": name} | {step: f"{share:.0%}" for step, share in shares.items()}


def main(options):
    rows = [rhythm_row(name, *case, options.seconds) for name, case in options.rhythms.items()]
    print_table("Work at a fixed rate, on brood's CPU", rows)
    seconds = options.periods / options.hz
    rows = [wait_row(name, place, options.hz, seconds) for name, place in options.places.items()]
    print_table(f"Steps of {', '.join(STEPS)} ms, in wall mode at {options.hz} Hz", rows)


script = Script(__doc__)
script.number("--seconds", 30, "length of a run of rhythmic work")
script.number("--periods", 20000, "length of a run of short waits")
script.number("--hz", 499, "rate of sampling for those")
script.subset("--rhythms", RHYTHMS)
script.subset("--places", PLACES)
script.run(main)
