"""The builds of PyPy, and ways to judge their profiles."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from harness import beds
from harness.interpreters import Interpreter
from harness.ledger import Ledger
from harness.process import output_of

WORKLOADS = beds.TESTS / "runtime/pypy/workloads"

DEBIAN = Interpreter("debian-pypy", Path("/usr/bin/pypy3"), (3, 9), "apt install pypy3")
CONDA = Interpreter(
    "conda-pypy",
    beds.BEDS / "conda/pypy/bin/pypy3",
    (3, 9),
    f"put micromamba on PATH and {beds.SET_UP}",
)
NEWEST = Interpreter("pypy-3.11", beds.BEDS / "pypy/3.11/usr/bin/pypy3", (3, 11))
PYTHON_2 = Interpreter("pypy-2.7", beds.BEDS / "pypy/2.7/usr/bin/pypy", (2, 7))
ANY = PYTHON_2.version


def chosen(name):
    """One of the two builds of 3.9, a row of scripts/testbeds/pypy, or a path."""
    if name in ("debian", "conda"):
        return DEBIAN if name == "debian" else CONDA
    program = "pypy" if name == "2.7" else "pypy3"
    path = Path(name) if "/" in name else beds.BEDS / "pypy" / name / "usr/bin" / program
    version = output_of(path, "-Sc", "import sys; print(list(sys.version_info[:2]))")
    return Interpreter(f"pypy-{name}", path, tuple(json.loads(version)))


# $PYPYS takes the place of the usual builds.
CHOSEN = [chosen(name) for name in os.environ.get("PYPYS", "").split()]
BUILDS = CHOSEN or [DEBIAN, CONDA, NEWEST]
USUAL = [build for build in CHOSEN or (DEBIAN, NEWEST) if build.version >= (3, 0)]


def only(*builds, since=None):
    """These builds, or else each chosen one that is as new as the oldest of them, or as `since`."""
    oldest = since or min(build.version for build in builds)
    builds = [build for build in CHOSEN if build.version >= oldest] if CHOSEN else builds
    return pytest.mark.parametrize("pypy", builds, ids=str, indirect=True)


# Unless it has this mark or `only`, a test that asks for `pypy` gets each of USUAL.
every_build = only(*BUILDS, PYTHON_2)


def methods_of(pypy):
    """The ways in which short_lived.py can start its workers."""
    return ["fork", "spawn", "forkserver", "exec"] if pypy.version >= (3, 0) else ["fork", "exec"]


def library_of(pypy):
    loaded = output_of(pypy, "-Sc", "print(open('/proc/self/maps').read())")
    return Path(re.search(r"/.*/libpypy.*", loaded)[0])


def change_library(host, pypy, change, *arguments):
    """Mounts a changed copy over it, for this host alone."""
    library = library_of(pypy)
    image = bytearray(library.read_bytes())
    change(image, *arguments)
    (host.folder / library.name).write_bytes(image)
    host.run("mount", "--no-mtab", "--bind", host.folder / library.name, library)


def ledger_by_function(profile, reports):
    """Compares names and files. A frame may lack its line, but must not have another."""

    def without_lines(stack):
        return tuple((name, file, 0) for name, file, _ in stack)

    def has_lines_of(stack, true):
        return all(ours[2] in (0, line) for ours, (_, _, line) in zip(stack, true, strict=True))

    exact = Ledger(profile, reports)
    for stack in exact.found:
        alike = [true for true in exact.true if without_lines(true) == without_lines(stack)]
        assert not alike or any(has_lines_of(stack, true) for true in alike), exact

    samples = [
        replace(sample, frames=tuple(replace(frame, line=0) for frame in sample.frames))
        for sample in profile.samples
    ]
    reports = [dict(r, stack=without_lines(r["stack"])) for r in reports if "stack" in r]
    return Ledger(replace(profile, samples=samples), reports)


def stack_under(sample, name):
    """The (bare name, file, first line) of each Python frame that this function has called."""
    functions = [frame for frame in sample.python if frame.name not in ("[gc]", "[jit]")]
    frames = [(f.name.rpartition(".")[2], f.file, f.start_line) for f in functions]
    return tuple(frames[[frame[0] for frame in frames].index(name) + 1 :])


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
