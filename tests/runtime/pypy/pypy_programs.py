"""Judges the stacks of programs.py against all that PyPy's own profile hook has seen it have."""

import json
from collections import Counter
from functools import cache

from pypy_beds import stack_under

# For each program: of its samples, so many should be possible, and at most so many wrong.
POSSIBLE, WRONG = 0.9, 0.01

NEEDS = {"ast_unparse": (3, 9), "async_layers": (3, 7)}


def can_run(pypy, name):
    return pypy.version >= NEEDS.get(name, (3, 6))


def fits(marked, whole):
    """Whether the stacks are the same, if each `[unknown]` may stand for any frames or none."""

    @cache
    def from_on(i, j):
        if i == len(marked):
            return j == len(whole)
        if marked[i][0] == "[unknown]":
            return from_on(i + 1, j) or (j < len(whole) and from_on(i, j + 1))
        return j < len(whole) and marked[i] == whole[j] and from_on(i + 1, j + 1)

    return from_on(0, 0)


class Verdicts:
    """A sample's stack is `possible`, or `marked` and right but for its gaps, or else `wrong`."""

    def __init__(self, profile, listed):
        self._stacks, self._finalizers = (
            {tuple(map(tuple, stack)) for stack in listed[kind]}
            for kind in ("stacks", "finalizers")
        )
        self.counts = {verdict: Counter() for verdict in ("possible", "marked", "wrong")}
        for sample in profile.under("measured").under("repeat").samples:
            stack = stack_under(sample, "repeat")
            self.counts[self._judge(stack)][" ".join(frame[0] for frame in stack)] += sample.count

    def _judge(self, stack):
        """A finalizer can be called from anywhere, since it runs where a collection has ended."""
        own = [stack, *(stack[:i] for i in range(len(stack)) if stack[i:] in self._finalizers)]
        if any(part in self._stacks for part in own):
            return "possible"
        fitting = any(fits(part, whole) for part in own for whole in self._stacks)
        return "marked" if fitting else "wrong"

    def share(self, verdict):
        return self.counts[verdict].total() / sum(c.total() for c in self.counts.values())

    def __repr__(self):
        return "\n".join(
            f"{verdict} {self.share(verdict):.1%}: {stacks.most_common(3)}"
            for verdict, stacks in self.counts.items()
        )


def run_program(host, pypy, name, *, warm_up, seconds, jit="default", **options):
    """Returns the verdicts, and the profile."""
    listed = json.loads(host.run(pypy, "programs.py", name, "calls").stdout)
    recording = host.record("--python-only", **options)
    host.run(pypy, "--jit", jit, "programs.py", name, "run", warm_up, seconds)
    profile = recording.stop()
    return Verdicts(profile, listed), profile
