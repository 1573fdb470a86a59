"""Sets a profile against what the workloads said about themselves; see workloads/truth.py."""

import re
from collections import Counter

from harness.retake import statistical


def as_shown(name):
    """A name as brood writes it."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", name).replace(";", ":")


def callers_of_work(sample):
    """The Python frames above `truth.work`, if the sample fell in the stretch that it timed."""
    frames = sample.python
    for depth in range(len(frames) - 1):
        if (frames[depth].name, frames[depth + 1].name) == ("work", "spin"):
            return tuple((frame.name, frame.file, frame.line) for frame in frames[:depth])
    return None


def is_part_of(stack, whole):
    """Whether they differ only where the first has a frame that is marked as lost."""
    return len(stack) == len(whole) and all(
        ours == true or ours[0] == "[unknown]" for ours, true in zip(stack, whole, strict=True)
    )


def assert_sampled(found, expected):
    """For sets of what ran only briefly: chance can hide a member, but it can't add one."""
    assert expected
    assert found <= expected
    with statistical:
        assert found == expected


class Ledger:
    """CPU seconds by stack: `true` by the workloads' clocks, and `found` in the profile.

    A stack is (name, file, line) for each frame, root first, and only an exact match counts.
    So does a sample only if it has the PID and TID of a thread that reported. `certain` is the
    true time less the stalls, in which the CPU may not have run at all.
    """

    def __init__(self, profile, reports):
        self.whole_profile, self.reports = profile, reports
        self.true, self.certain, self.found = Counter(), Counter(), Counter()

        timed = [report for report in reports if "stack" in report]
        for report in timed:
            stack = tuple((as_shown(n), as_shown(file), line) for n, file, line in report["stack"])
            self.true[stack] += report["seconds"]
            self.certain[stack] += report["seconds"] - report["stalled"]

        threads = {(report["pid"], report["tid"]) for report in timed}
        self.profile = profile.where(
            lambda s: (s.labels.get("pid"), s.labels.get("tid")) in threads
        )
        for sample in self.profile.samples:
            if (stack := callers_of_work(sample)) is not None:
                self.found[stack] += sample.seconds

    @property
    def share_found(self):
        """How much of the true time is under its right stack. A surplus makes up for nothing."""
        return (self.certain & self.found).total() / self.certain.total()

    def assert_no_wrong_stack(self):
        assert self.true, "the workload reported nothing"
        # A page is absent for a moment while it is copied on write, and with it a function's name.
        partial = self.found.keys() - self.true.keys()
        wrong = [s for s in partial if not any(is_part_of(s, whole) for whole in self.true)]
        assert not wrong, f"stacks that never were: {wrong[:3]}\n{self}"
        counted = self.profile.losses["python_code"] + self.profile.losses["read_budget"]
        assert len(partial) <= counted, f"uncounted losses\n{self}"

    def assert_each_within(self, margin):
        self.assert_no_wrong_stack()
        for stack, seconds in self.true.items():
            least, most = (1 - margin) * self.certain[stack], (1 + margin) * seconds
            with statistical:
                assert 0 < least <= self.found[stack] <= most, f"{stack[-1]} is off\n{self}"

    def assert_share_found(self, share):
        """For many short pieces of work, of which no single one has enough samples to judge."""
        self.assert_no_wrong_stack()
        with statistical:
            assert self.share_found >= share, f"too little was found\n{self}"
            assert self.found.total() <= 1.05 * self.true.total(), f"too much was found\n{self}"

    def __str__(self):
        lines = ["    true  certain    found"]
        for stack in sorted(self.true | self.found, key=lambda stack: stack in self.true)[:25]:
            leaf_end = "; ".join(f"{name} ({file}:{line})" for name, file, line in stack[-3:])
            times = (f"{column[stack]:8.4f}" for column in (self.true, self.certain, self.found))
            lines.append(f"{' '.join(times)}  {leaf_end}")
        return "\n".join([*lines, repr(self.profile)])
