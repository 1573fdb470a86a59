#!/usr/bin/env python3
"""How many of PyPy's frames have the right line, none, or a wrong one.

Arguments choose among `shapes`, `programs` and `interpreted`. A program's name runs that alone, and
lists its wrong lines.
"""

import shutil
import sys

from harness import beds
from harness.host import Host

sys.path.insert(0, str(beds.TESTS / "runtime/pypy"))

from pypy_beds import BUILDS, WORKLOADS
from pypy_lines import Tally, judge_hot_lines, judge_program_lines, lines_of_program, share

HZ = 999
WARM_UP, SECONDS = 1.5, 0.6
SHAPES = ["in_the_loop", "inlined", "another_loop", "generator", "keyed", "zigzag"]
PROGRAMS = [
    "tree",
    "difflib",
    "json_encoder",
    "tokenize",
    "fractions",
    "email",
    "pprint",
    "asyncio",
]
VERDICTS = ["right", "absent", "wrong"]
MOST_WRONG = 0.01  # of real code; a shape also spends a little time on other lines


def show(title, tally):
    cells = (
        " ".join(f"{share(frames, verdict):6.1%}" for verdict in VERDICTS) if frames else ""
        for frames in (tally.callers, tally.leaf)
    )
    print(f"{title:44}" + "".join(f"{cell:>26}" for cell in cells), flush=True)


def shapes(host):
    for pypy in BUILDS:
        for jit in ("off", "default"):
            for name, tally in judge_hot_lines(host, pypy, jit, SHAPES, hz=HZ):
                show(f"{pypy}, JIT {jit}, {name}", tally)
    return []


def programs(host, jit="default"):
    for pypy in [build for build in BUILDS if build.version >= (3, 0)]:
        total = Tally()
        for name in names or PROGRAMS:
            possible = lines_of_program(host, pypy, name)
            recording = host.record("--python-only", hz=HZ)
            warm_up = WARM_UP * (jit != "off")
            host.run(pypy, "--jit", jit, host.folder / "programs.py", name, "run", warm_up, SECONDS)
            profile = recording.stop()
            judge_program_lines(profile, possible, total)
            tally = judge_program_lines(profile, possible, Tally())
            show(f"{pypy}, JIT {jit}, {name}", tally)
            for stack, count in tally.wrong.most_common(3 * bool(names)):
                print(f"{count:8} {stack}")
        show(f"{pypy}, JIT {jit}, all", total)
        yield from (share(frames, "wrong") for frames in (total.callers, total.leaf))


def interpreted(host):
    return programs(host, "off")


names = [word for word in sys.argv[1:] if word in PROGRAMS]
PARTS = {part.__name__: part for part in (shapes, programs, interpreted)}

print(f"{', '.join(VERDICTS):44}{'callers':>26}{'innermost':>26}")
with Host() as host:
    shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
    chosen = [PARTS[word] for word in sys.argv[1:] if word in PARTS] or PARTS.values()
    worst = max((wrong for part in chosen for wrong in part(host)), default=0)
sys.exit(0 if worst <= MOST_WRONG else f"at most {MOST_WRONG:.0%} of lines should be wrong")
