"""Runs the soak's phases on the machine that it is started on, which they may take down.

A phase doesn't judge itself, since an emulated CPU reads profiles no faster than they come. It
returns a function that does, of a Verdict, which can be pickled and called on another machine.
"""

import pickle
import time
from dataclasses import dataclass
from pathlib import Path

import stress
from pages import pages
from verdict import Verdict

from churn import churn

BESIDE_WORKERS = stress.PHASES | {"pages": pages}
PHASES = ["churn", *BESIDE_WORKERS]


@dataclass(frozen=True)
class Plan:
    folder: str  # for all that is kept
    scale: float
    names: list[str]  # of phases
    hz: int = 997
    coverage: float = 0.99
    chains: float = (
        0.85  # each has only a few samples, and its surplus makes up for no other's lack
    )
    shed: float | None = 0.01  # of the native stacks; None where speed says nothing
    memory_noise: int = 1024  # KiB
    containers: float = 4  # at scale 1

    def count(self, usual):
        return max(1, round(usual * self.scale))

    def result(self, name):
        return Path(self.folder) / f"{name}.pickle"


def run_one(plan, phase, *context):
    print(f"{phase.__name__} ...", flush=True)
    started = time.monotonic()
    judge = phase(plan, *context)
    plan.result(phase.__name__).write_bytes(pickle.dumps((judge, time.monotonic() - started)))


def run(plan):
    if "churn" in plan.names:
        run_one(plan, churn)
    if chosen := [BESIDE_WORKERS[name] for name in plan.names if name != "churn"]:
        with stress.busy_host(plan) as context:
            for phase in chosen:
                run_one(plan, phase, *context)


def judge(plan):
    verdict = Verdict()
    for name in plan.names:
        verdict.heading(name)
        if plan.result(name).exists():
            judge_phase, seconds = pickle.loads(plan.result(name).read_bytes())
            verdict.row("seconds", round(seconds))
            judge_phase(verdict)
        else:
            verdict.row("ran to its end", "no", ok=False, style="")
    return verdict
