"""The builds of PyPy, and ways to judge their profiles."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from harness import beds
from harness.interpreters import Interpreter
from harness.ledger import Ledger

WORKLOADS = beds.TESTS / "runtime/pypy/workloads"

DEBIAN = Interpreter("debian-pypy", Path("/usr/bin/pypy3"), (3, 9), "apt install pypy3")
CONDA = Interpreter(
    "conda-pypy",
    beds.BEDS / "conda/pypy/bin/pypy3",
    (3, 9),
    f"put micromamba on PATH and {beds.SET_UP}",
)
BUILDS = [DEBIAN, CONDA]


def only(build):
    return pytest.mark.parametrize("pypy", [build], ids=str, indirect=True)


def library_of(pypy):
    needed = subprocess.run(["ldd", pypy], check=True, capture_output=True, text=True).stdout
    return Path(re.search(r"=> (\S*libpypy\S*)", needed)[1])


def ledger_by_function(profile, reports):
    """PyPy's frames give a function's first line, where `truth` reports the line being run."""
    samples = [
        replace(sample, frames=tuple(replace(frame, line=0) for frame in sample.frames))
        for sample in profile.samples
    ]
    reports = [
        dict(report, stack=[(name, file, 0) for name, file, _ in report["stack"]])
        for report in reports
        if "stack" in report
    ]
    return Ledger(replace(profile, samples=samples), reports)


def stack_under(sample, name):
    """The (name, file, first line) of each Python frame that this function has called."""
    frames = [(frame.name, frame.file, frame.line) for frame in sample.python]
    return tuple(frames[[frame[0] for frame in frames].index(name) + 1 :])


def stacks_of_program(host, pypy, name):
    """Every stack that one of programs.py has, by PyPy's own profile hook."""
    stacks = json.loads(host.run(pypy, "programs.py", name, "calls").stdout)["stacks"]
    return {tuple(map(tuple, stack)) for stack in stacks}


def judge_program(profile, stacks):
    """The shares of samples with a stack that it has, with one more leaf, and with a marked gap."""
    measured = profile.under("measured").under("repeat")
    right = extra_leaf = marked = 0
    for sample in measured.samples:
        stack = stack_under(sample, "repeat")
        if stack in stacks:
            right += sample.count
        elif "[unknown]" in [name for name, _, _ in stack]:
            marked += sample.count
        elif stack[:-1] in stacks:
            extra_leaf += sample.count
    return right / measured.count, extra_leaf / measured.count, marked / measured.count


def run_shapes(host, pypy, *arguments, **options):
    """Yields for each shape its report, its samples, and those of them with the leaf's stack."""
    recording = host.record(**options)
    host.introduce(pypy)
    reports = host.run(pypy, *arguments).reports
    profile = recording.stop().under("measured")
    for report in reports:
        stack = tuple(map(tuple, report["leaf_stack"]))
        samples = profile.under(report["shape"])
        right = samples.where(lambda s, stack=stack: stack_under(s, "measured") == stack)
        yield report, samples, right
