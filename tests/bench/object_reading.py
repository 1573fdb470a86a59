#!/usr/bin/env python3
"""What it costs to read Python's own objects: asyncio tasks, greenlets, and threads' names."""

import time
from pathlib import Path

from bench.kit.script import Script, interleave, print_table, spread
from bench.kit.stage import PYTHON, Stage
from harness import beds, interpreters, pprof

PYPY = beds.BEDS / "pypy/3.11/usr/bin/pypy3"
HZ = 19
TASKS = 200  # few enough that no round is skipped
FAMILIES = 10  # of ten workers each
WARM_UP = 1.0
SECONDS = 4.0


def seconds_with(count, *command, **options):
    with Stage() as stage:
        process = stage.start(*command, count, **options).wait_for_line("ready")
        flags = ("--mode", "wall", "--tasks", "-F", HZ, "-p", process.pid, "-o", "tasks.pb.gz")
        brood = stage.start_metered(stage.brood, "record", *flags)
        brood.process.wait_for_sampling()
        time.sleep(WARM_UP)
        before = brood.cpu_seconds()
        time.sleep(SECONDS)
        used = brood.cpu_seconds() - before
        brood.interrupt()
        idle = pprof.read(stage.folder / "tasks.pb.gz").under("idle")
        assert len(idle.label_values("task")) == count
    return used


def one_stack(*command, **options):
    many, one = (seconds_with(count, *command, **options) for count in (1 + TASKS, 1))
    return (many - one) / (TASKS * HZ * SECONDS)


def one_task(python=PYTHON):
    return one_stack(python, "many_tasks.py", "flat")


def one_greenlet():
    packages = beds.BEDS / "greenlets/newest"
    return one_stack(
        interpreters.DEBIAN, "-S", "waiting_requests.py", env={"PYTHONPATH": str(packages)}
    )


def seconds_beside_main_thread(brood):
    main_thread_ns = Path(f"/proc/{brood.process.popen.pid}/schedstat").read_text().split()[0]
    return brood.cpu_seconds() - int(main_thread_ns) / 1e9


def one_name():
    with Stage() as stage:
        brood = stage.start_metered(stage.brood, "record", "-F", 499, "-o", "names.pb.gz")
        brood.process.wait_for_sampling()
        before = seconds_beside_main_thread(brood)
        for _ in range(FAMILIES):
            stage.run(PYTHON, "short_lived.py", "fork")
        used = seconds_beside_main_thread(brood) - before
        brood.interrupt()
        named = pprof.read(stage.folder / "names.pb.gz").labelled(thread="MainThread")
    return used / len(named.label_values("pid"))


CASES = {
    "one suspended task, in one round": one_task,
    "the same on PyPy 3.11": lambda: one_task(PYPY),
    "a greenlet that waits in a Flask request, with its route": one_greenlet,
    "the name of a forked process that works for 20 ms": one_name,
}


def main(options):
    seconds = interleave(options.rounds, CASES, lambda case: CASES[case]())
    rows = [{"": case, "µs": spread((s * 1e6 for s in seconds[case]), ".0f")} for case in CASES]
    print_table("Reading objects: brood's CPU time", rows)


script = Script(__doc__)
script.number("--rounds", 3, "runs of each case")
script.run(main)
