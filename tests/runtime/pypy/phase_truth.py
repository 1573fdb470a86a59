"""Sets the phases of a profile of scenes.py against PyPy's own clocks."""

from collections import Counter
from dataclasses import dataclass


@dataclass
class Split:
    """Shares of one scene. PyPy's clocks run on while it is preempted, so times won't compare."""

    found: Counter
    true_jit: float
    true_gc: float
    samples: object


def split_of(profile, reports, scene):
    reports = [report for report in reports if report.get("scene") == scene]
    pids = {report["pid"] for report in reports}
    samples = profile.where(lambda sample: sample.labels.get("pid") in pids)
    samples = samples.where(lambda sample: scene in sample.names and "measured" in sample.names)
    assert samples.count, scene
    found = Counter()
    for sample in samples.samples:
        found[sample.labels.get("phase")] += sample.count / samples.count
    wall, jit, gc = (sum(report[key] for report in reports) for key in ("wall", "jit", "gc"))
    return Split(found, jit / wall, gc / wall, samples)
