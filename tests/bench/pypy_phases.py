#!/usr/bin/env python3
"""PyPy's phases as brood finds them, beside the times that PyPy keeps itself."""

import shutil
import sys

from harness import beds
from harness.host import Host

sys.path.insert(0, str(beds.TESTS / "runtime/pypy"))

from phase_truth import split_of
from pypy_beds import BUILDS, WORKLOADS

SECONDS = 1

# PyPy's clock for the JIT runs on through collections, so that is compared where there are none.
NO_COLLECTIONS = {"PYPY_GC_NURSERY": "1GB"}
RUNS = [
    ([SECONDS, "compiled", "interpreted", "reading", "collecting", "library"], {}),
    ([SECONDS, "warming", "library"], NO_COLLECTIONS),
    ([0.02, "workers", 50], {}),
]
PHASES = ["compiled", "interpreted", "native", "unknown", "jit", "gc"]


def row(title, cells):
    print(f"{title:24}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def show(title, split):
    shares = [split.found[phase] for phase in PHASES] + [split.true_jit, split.true_gc]
    row(title, (f"{share:.1%}" for share in shares))


def main():
    with Host() as host:
        shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
        for pypy in BUILDS:
            recording = host.record(*sys.argv[1:], hz=999)
            host.introduce(pypy.require())
            runs = [host.run(pypy, "scenes.py", *words, env=env).reports for words, env in RUNS]
            profile = recording.stop()
            row(str(pypy), [*PHASES, "PyPy's jit", "PyPy's gc"])
            for reports, suffix in zip(runs, ["", ", no gc", ", workers"], strict=True):
                for scene in dict.fromkeys(report["scene"] for report in reports):
                    show(scene + suffix, split_of(profile, reports, scene))


if __name__ == "__main__":
    main()
