"""The daemon and its sanitized build beside processes, files and code that come and go."""

import os
import random
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path

import gauges
import levels
from engines import Docker, Podman, isolated_host
from machine import MachineTimes
from subject import Outcome, Subject
from workers import Workers

from harness import beds, interpreters

ROUNDS = 20
LEAST_ROUNDS = 7  # for two readings in each stage
ROUND = Counter(
    forks=20, execs=10, programs=15, libraries=8, threads=20, units=3, chains=2, victims=1
)


# At rates in step, each daemon would always meet the other at the same point of its work.
SANITIZED_RATE = 0.422
SANITIZED = beds.BUILD / "san/brood"

# The kernel charges a task for the time that another CPU takes to wake up for it. No sample can
# find the task there, and for tasks as brief as these that is 2% of their time.
ON_ONE_CPU = ["taskset", "--cpu-list", max(os.sched_getaffinity(0))]


@dataclass
class History:
    """What one of the two daemons has held: for each figure, the readings of each stage."""

    outcome: Outcome
    hz: int
    noise: dict[str, int]
    readings: dict[str, list[list[int]]] = field(default_factory=dict)


class Build:
    def __init__(self, subject, hz):
        self.subject = subject.wait_for_sampling()
        self.gauges = gauges.Gauges(subject.process.popen.pid)
        self.history = History(subject.outcome, hz, self.gauges.noise)

    def measure(self, stage):
        self.subject.require_alive()
        for figure, value in self.gauges.read().items():
            stages = self.history.readings.setdefault(figure, [[] for _ in levels.STAGES])
            stages[stage].append(value)
        self.subject.take_profiles(stage)

    def end_stage(self, stage):
        if all(stage != other for _, other in self.subject.outcome.profiles):
            self.subject.wait_for_profile(stage)


def start_workers(host, hz):
    source = Path(__file__).resolve().with_name("specimen.c")
    build_id = f"-Wl,--build-id=0x{b'specimenSERIALNO'.hex()}"
    common = ["-g", "-fno-optimize-sibling-calls", f"-DPERIOD={1 / hz}", build_id]
    host.compile(source, "program", *common)
    host.compile(source, "library", *common, "-shared", "-fPIC", "-Wl,-Bsymbolic")

    workers = Workers(host, hz, ON_ONE_CPU)
    for activity in "forks", "execs", "programs", "libraries", "threads":
        workers.add(activity)
    workers.add("units", host.cgroups.make("system.slice"))
    workers.add("victims", *interpreters.present())
    workers.add_chains(3)
    return workers


def run_container(engine, name, hz):
    """It either finishes its work or is killed in the middle of it."""
    is_doomed = random.random() < 0.5
    container = engine.waiting(name, 60 if is_doomed else 30 / hz, options=["--rm"]).tell()
    if is_doomed:
        engine.start("kill", name).finish().close()
    container.finish(137 if is_doomed else 0).close()


def churn(plan):
    rounds = max(LEAST_ROUNDS, plan.count(ROUNDS))
    all_containers = round(plan.containers * plan.scale)
    stages = [levels.stage_at(number / rounds) for number in range(rounds)]
    with isolated_host() as host:
        host.kept = Path(plan.folder)
        kinds = [partial(Podman, rootless=False), Docker][:all_containers]
        engines, containers = [kind(host) for kind in kinds], 0
        workers, slower = start_workers(host, plan.hz), round(plan.hz * SANITIZED_RATE)
        normal = Subject.daemon(host, "normal", f"-F{plan.hz}")
        sanitized = Subject.daemon(host, "sanitized", f"-F{slower}", program=SANITIZED)
        builds = Build(normal, plan.hz), Build(sanitized, slower)

        machine = MachineTimes()
        for number, (stage, following) in enumerate(zip_longest(stages, stages[1:]), 1):
            workers.work(ROUND)
            if containers < all_containers * number // rounds:
                run_container(engines[containers % len(engines)], f"soak-{containers}", plan.hz)
                containers += 1
            for build in builds:
                build.measure(stage)
                if following != stage:
                    build.end_stage(stage)
            machine.add(stage)

        workers.finish()
        for build in builds:
            build.subject.stop(stage=stage)
        done = workers.deeds() + Counter(containers=containers)
        histories = [build.history for build in builds]
        return partial(judge, plan, done, machine, histories, workers.chain_reports())


def judge(plan, done, machine, histories, chain_reports, verdict):
    for activity, count in done.items():
        verdict.row(activity, count)
    verdict.heading("churn: the CPUs", *levels.STAGES)
    for kind in "idle", "stolen":
        verdict.row(kind, *machine.shares(kind), style=".1%")
    for history in histories:
        verdict.heading(f"churn: {history.outcome.name}, at {history.hz} Hz", *levels.STAGES)
        judge_levels(plan, history, verdict)
        judge_profiles(plan, done, history, chain_reports, verdict)


def judge_levels(plan, history, verdict):
    noise = history.noise | {gauges.MEMORY: plan.memory_noise}
    for figure, stages in history.readings.items():
        heights = [*map(levels.level, stages)]
        # A sanitized build's memory is mostly ASan's own, and its leaks show when it exits.
        if figure == gauges.HEAP or (history.outcome.name, figure) == ("sanitized", gauges.MEMORY):
            verdict.row(figure, *heights)
        else:
            is_level = levels.has_levelled(heights, noise[figure])
            verdict.estimate(figure, *heights, ok=is_level)


def judge_profiles(plan, done, history, chain_reports, verdict):
    audit = verdict.on_outcome(history.outcome, chain_reports)
    coverage, shed = audit.coverage(), audit.losses["native_shed"] / audit.samples
    _, found = audit.judge_chains()
    files = (done["programs"] + done["libraries"]) * history.hz / plan.hz
    containers = sum(name.startswith("soak-") for name in audit.containers)

    verdict.estimate("coverage", *coverage, ok=min(coverage) > plan.coverage, style=".2%")
    verdict.estimate("native stacks shed", shed, ok=plan.shed and shed < plan.shed, style=".2%")
    verdict.estimate("time of chains found", found, ok=found >= plan.chains, style=".2%")
    verdict.estimate("new files named", len(audit.files), ok=len(audit.files) >= 0.7 * files)
    verdict.row("new files misnamed", len(audit.misnamed), ok=not audit.misnamed)
    verdict.estimate("units named", len(audit.units), ok=len(audit.units) >= 0.7 * done["units"])
    if done["containers"]:
        verdict.estimate("containers named", containers, ok=containers >= 0.95 * done["containers"])
