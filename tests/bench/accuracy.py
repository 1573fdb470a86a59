#!/usr/bin/env python3
"""The share of the true CPU time that each profiler finds: 100% is right, and more is as wrong.

The truth is the workload's own CPU clock over its calls of one function. Each profiler is attached
and ready before the work starts. perf has no Python frames, so any of its samples counts that is
of the right thread at the right time.
"""

import socket
import time
from statistics import median

from bench.kit.profilers import PEER_PROFILERS, PEERS, Brood, Needs
from bench.kit.script import Script, interleave, print_table, spread
from bench.kit.stage import TARGET_CPU, Stage, pinned

HZ = 499
MARGIN = 0.05


class Burner:
    way: str
    needs = Needs()

    def __init__(self, stage, python, seconds):
        self.process = stage.start(*pinned(TARGET_CPU, python, "burners.py", self.way, seconds))
        self.process.wait_for_line("ready")

    def work(self):
        self.process.tell().wait_until(lambda: self.process.stdout.count("ready\n") == 2)


class Forked(Burner):
    title, way, needs = "forked for 20 ms", "fork", Needs(children=True)


class Executed(Burner):
    title, way, needs = "executed for 20 ms", "exec", Needs(children=True)


class Contended(Burner):
    title, way = "half of a core", "itself"

    def __init__(self, stage, python, seconds):
        super().__init__(stage, python, seconds)
        stage.start(*pinned(TARGET_CPU, "sh", "-c", "while :; do :; done"))


class Native(Burner):
    title, way, needs = "a native thread", "native", Needs(native_code=True)

    def __init__(self, stage, python, seconds):
        stage.compile("libburn.c", "libburn.so", "-shared", "-fPIC")
        super().__init__(stage, python, seconds)


class Gunicorn:
    """Two workers answer requests of 20 ms, and each is replaced after ten."""

    title, needs = "gunicorn", Needs(children=True)

    def __init__(self, stage, python, seconds):
        self._address, self._requests = str(stage.folder / "socket"), round(seconds / 0.02)
        options = [f"--bind=unix:{self._address}", "--workers=2", "--max-requests=10"]
        command = pinned(TARGET_CPU, python, "-m", "gunicorn", *options, "--preload", "timed")
        environment = {"PYTHONPATH": str(PEERS / "any-python"), "HOME": str(stage.folder)}
        self.process = stage.start(*command, env=environment)
        self.process.wait_until(lambda: self.process.stderr.count("Booting worker") == 2)

    def work(self):
        for _ in range(self._requests):
            with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as response:
                client.connect(self._address)
                client.sendall(b"GET / HTTP/1.0\r\n\r\n")
                assert response.read().endswith(b"done"), self.process
        self.process.wait_until(lambda: len(self.process.reports) == self._requests)


CASES = {
    "fork": Forked,
    "exec": Executed,
    "gunicorn": Gunicorn,
    "contended": Contended,
    "native": Native,
}
PROFILERS = {kind.name: kind for kind in (Brood, *PEER_PROFILERS)}


def share_found(case, kind, seconds):
    with Stage() as stage:
        workload = case(stage, kind.python, seconds)
        profiler = kind(stage, workload.process, HZ, case.needs)
        profiler.settle(time.sleep)
        try:
            workload.work()
        except AssertionError as failure:
            failure.add_note(f"under {kind.name}: {profiler.meter.process}")
            raise
        profiler.stop()
        reports = workload.process.reports
        return profiler.found("burn", reports).seconds / sum(one["seconds"] for one in reports)


def main(options):
    cases, kinds = options.cases.values(), options.profilers.values()
    pairs = [(case, kind) for case in cases for kind in kinds]
    shares = interleave(options.rounds, pairs, lambda pair: share_found(*pair, options.seconds))
    rows = [
        {"profiler": f"{kind.name} {kind.version()}"}
        | {case.title: spread(shares[case, kind], ".0%") for case in cases}
        for kind in kinds
    ]
    print_table(f"Share of the true CPU time found at {HZ} Hz", rows)
    for case in cases if Brood in kinds else []:
        share = median(shares[case, Brood])
        script.goal(case.title, f"{share:.1%}", f"within {MARGIN:.0%}", abs(share - 1) <= MARGIN)


script = Script(__doc__)
script.number("--rounds", 3, "runs of each profiler on each case")
script.number("--seconds", 0.8, "CPU time that a run has to find")
script.subset("--cases", CASES)
script.subset("--profilers", PROFILERS)
script.run(main)
