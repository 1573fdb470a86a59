#!/usr/bin/env python3
"""How right PyPy's stacks are: on known shapes, on real code, and in workers that live 20 ms."""

import shutil
import sys

from harness import beds
from harness.host import Host

sys.path.insert(0, str(beds.TESTS / "runtime/pypy"))

from pypy_beds import BUILDS, WORKLOADS, ledger_by_function, methods_of, run_shapes
from pypy_programs import POSSIBLE, WRONG, can_run, run_program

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
    email pprint deepcopy asyncio minidom logging pickle configparser yield_from async_layers
""".split()  # noqa: SIM905
METHODS = ["fork", "spawn", "forkserver", "exec"]
GOAL = 0.95  # for shapes and workers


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
            yield from (of_samples >= GOAL for of_samples, _ in shares)


def programs(host, jit="default"):
    options = {"jit": jit, "warm_up": WARM_UP * (jit != "off"), "seconds": SECONDS, "hz": HZ}
    row(f"JIT {jit}: possible, marked, wrong", map(str, BUILDS))
    for name in [word for word in sys.argv[1:] if word in PROGRAMS] or PROGRAMS:
        cells = dict.fromkeys(BUILDS, "")
        for pypy in (pypy for pypy in BUILDS if can_run(pypy, name)):
            verdicts, _ = run_program(host, pypy, name, **options)
            cells[pypy] = " ".join(f"{verdicts.share(each):6.1%}" for each in verdicts.counts)
            yield verdicts.share("possible") >= POSSIBLE and verdicts.share("wrong") <= WRONG
        row(f"  {name}", cells.values())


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
        able = [pypy for pypy in BUILDS if method in methods_of(pypy)]
        shares = {pypy: share_of_workers(host, pypy, method, 499) for pypy in able}
        row(f"  {method}", (f"{shares[pypy]:.1%}" if pypy in able else "" for pypy in BUILDS))
        yield from (share >= GOAL for share in shares.values())


PARTS = {part.__name__: part for part in (shapes, workers, programs, interpreted)}

with Host() as host:
    shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
    chosen = [PARTS[word] for word in sys.argv[1:] if word in PARTS] or PARTS.values()
    missed = sum(not is_met for part in chosen for is_met in part(host))
if missed:
    sys.exit(
        f"{missed} missed their goal: shapes and workers {GOAL:.0%} right, "
        f"programs {POSSIBLE:.0%} possible and at most {WRONG:.0%} wrong"
    )
