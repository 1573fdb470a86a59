"""Sets a brood's profiles against what the load is known to have done."""

import json
import re
from collections import Counter

from levels import STAGES

from harness import pprof
from harness.ledger import callers_of_work


def chain_key(pid, stack):
    """A long run has too many stacks to keep them whole."""
    return pid, hash(tuple(map(tuple, stack)))


def is_whole(sample):
    """Whether none of its Python frames is marked as lost."""
    return "[truncated]" not in sample.names and all(f.name != "[unknown]" for f in sample.python)


class Audit:
    def __init__(self, outcome, chain_reports=()):
        self.reports = [*map(json.loads, chain_reports)]
        self.chain_pids = {report["pid"] for report in self.reports}
        self.sampled = [0.0 for _ in STAGES]
        self.accounted = [0.0 for _ in STAGES]
        self.samples = 0
        self.by_pid, self.losses = Counter(), Counter()
        self.chains = Counter()
        self.files, self.misnamed, self.containers, self.units = set(), set(), set(), set()
        for path, stage in outcome.profiles:
            self.add(pprof.read(path), stage)

    def add(self, profile, stage):
        self.sampled[stage] += profile.seconds
        self.accounted[stage] += int(profile.comments["brood.accounted_ns"]) / 1e9
        self.samples += profile.count
        self.losses.update(profile.losses)
        self.containers |= profile.label_values("container") - {None}
        self.units |= {name for name in profile.label_values("unit") if "soak-" in (name or "")}
        for sample in profile.samples:
            self.by_pid[sample.labels.get("pid")] += sample.count
            self.note_chain(sample)
            for frame in sample.frames:
                if frame.name.startswith("specimen_"):
                    self.note_specimen(frame)

    def note_chain(self, sample):
        pid = sample.labels.get("pid")
        stack = pid in self.chain_pids and callers_of_work(sample)
        if stack and is_whole(sample):
            self.chains[chain_key(pid, stack)] += sample.seconds

    def note_specimen(self, frame):
        """A file and its function have the same serial, though inodes are reused all the time."""
        is_right = re.search(r"\d+$", frame.library)[0] == frame.name.removeprefix("specimen_")
        (self.files if is_right else self.misnamed).add(frame.library)

    def coverage(self):
        return [self.sampled[stage] / self.accounted[stage] for stage in range(len(STAGES))]

    def judge_chains(self):
        """How many stacks never were, and the share of the true time that is under right ones."""
        true = Counter()
        for report in self.reports:
            true[chain_key(report["pid"], report["stack"])] = report["seconds"] - report["stalled"]
        return len(self.chains.keys() - true.keys()), (true & self.chains).total() / true.total()
