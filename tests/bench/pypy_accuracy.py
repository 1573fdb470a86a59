#!/usr/bin/env python3
"""How right PyPy's stacks are: on known shapes, on real code, and in workers that live 20 ms."""

import shutil
import sys

from harness import beds
from harness.host import Host

sys.path.insert(0, str(beds.TESTS / "runtime/pypy"))

from pypy_beds import (
    BUILDS,
    WORKLOADS,
    judge_program,
    ledger_by_function,
    run_shapes,
    stacks_of_program,
)

HZ = 999
WARM_UP, SECONDS = 2, 1
SHAPES = [
    "chain",
    "inlined",
    "allocating",
    "generators",
    "recursion",
    "deep_recursion",
    "recursion_in_loops",
]
PROGRAMS = """
    tree difflib json_encoder tokenize ast_unparse regex_compiler fractions decimal html_parser
    email pprint deepcopy asyncio
""".split()  # noqa: SIM905
METHODS = ["fork", "spawn", "forkserver", "exec"]
GOAL = 0.95  # for shapes and workers; real code is only reported


def row(title, cells):
    print(f"{title:34}" + "".join(f"{cell:>30}" for cell in cells), flush=True)


def shapes(host):
    row("exact stack", (f"{pypy}: samples, time" for pypy in BUILDS))
    for jit, names in (("off", SHAPES[:1]), ("default", SHAPES)):
        words = ["--jit", jit, "shapes.py", *names]
        runs = [list(run_shapes(host, pypy, *words, hz=2 * HZ + 1)) for pypy in BUILDS]
        for name, results in zip(names, zip(*runs, strict=True), strict=True):
            shares = [
                (right.count / samples.count, right.seconds / report["seconds"])
                for report, samples, right in results
            ]
            row(f"  {name}, JIT {jit}", ("{:.1%} {:6.1%}".format(*pair) for pair in shares))
            yield from (of_samples for of_samples, _ in shares)


def judge(host, pypy, name, jit):
    stacks = stacks_of_program(host, pypy, name)
    recording = host.record("--python-only", hz=HZ)
    host.run(pypy, "--jit", jit, "programs.py", name, "run", WARM_UP * (jit != "off"), SECONDS)
    return "{:.1%} {:5.1%} {:5.1%}".format(*judge_program(recording.stop(), stacks))


def programs(host, jit="default"):
    row(f"JIT {jit}", ["possible, +1 leaf, marked"] * len(BUILDS))
    for name in PROGRAMS:
        row(f"  {name}", [judge(host, pypy, name, jit) for pypy in BUILDS])
    return []


def interpreted(host):
    return programs(host, "off")


def share_of_workers(host, pypy, method, hz):
    recording = host.record("--python-only", hz=hz)
    host.introduce(pypy)
    reports = [r for _ in range(5) for r in host.run(pypy, "short_lived.py", method).reports]
    ledger = ledger_by_function(recording.stop(), reports)
    return sum(ledger.found[stack] for stack in ledger.true) / ledger.true.total()


def workers(host):
    row("50 workers of 20 ms, 499 Hz", map(str, BUILDS))
    for method in METHODS:
        shares = [share_of_workers(host, pypy, method, 499) for pypy in BUILDS]
        row(f"  {method}", (f"{share:.1%}" for share in shares))
        yield from shares


PARTS = {part.__name__: part for part in (shapes, workers, programs, interpreted)}

with Host() as host:
    shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
    chosen = [PARTS[word] for word in sys.argv[1:] if word in PARTS] or PARTS.values()
    worst = min((share for part in chosen for share in part(host)), default=1)
sys.exit(0 if worst >= GOAL else f"shapes and workers should each be {GOAL:.0%} right")
