"""A busy program that notes each time it is interrupted, as a gap between readings of the clock.

For each line `warm_up SECONDS` or `measured SECONDS` on its input, it works that long under a
function of that name, and reports.
"""

import argparse
import gc
import multiprocessing
import random
import resource
import sys
import threading
from collections import deque
from time import monotonic_ns

import truth

LEAST_GAP_NS = 1000  # a lap of the loop takes under 100
STACK_NS = 200_000  # in one stack, if there are several
TURN_NS = 2_500_000  # in one worker
FUNCTIONS = 1000
OWN_FRAMES = 5  # the module, main, work, the phase, and watch_clock; a worker has a few more


def times_blocked():
    return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw


def watch_clock(_, ns):
    """Returns how long it watched, and each gap as (start, length, whether the thread blocked)."""
    gaps, blocked = [], times_blocked()
    start = before = monotonic_ns()
    end = start + ns
    while before < end:
        now = monotonic_ns()
        if now - before > LEAST_GAP_NS:
            gaps.append((before, now - before, blocked != (blocked := times_blocked())))
            now = monotonic_ns()
        before = now
    return before - start, gaps


def make_function(number):
    scope = {}
    source = f"def step_{number}(path, ns):\n    return next(path)(path, ns)"
    exec(compile(source, f"/srv/app/module_{number // 20}.py", "exec"), scope)
    return scope[f"step_{number}"]


def make_paths(count, depth):
    functions, dice = [*map(make_function, range(FUNCTIONS))], random.Random(1)
    return [[*dice.sample(functions, depth - OWN_FRAMES), watch_clock] for _ in range(count)]


def warm_up(path, ns):
    return next(path)(path, ns)


def measured(path, ns):
    return next(path)(path, ns)


PHASES = {"warm_up": warm_up, "measured": measured}


def work(phase, paths, ns):
    """Goes through the paths for that long. Returns what watch_clock does, for all of them."""
    end, watched, gaps = monotonic_ns() + ns, 0, []
    while (left := end - monotonic_ns()) > 0:
        stay = PHASES[phase](iter(paths[0]), STACK_NS if len(paths) > 1 else left)
        paths.rotate()
        watched += stay[0]
        gaps += stay[1]
    return watched, gaps


def start_worker(kind, paths):
    """Returns a connection, over which the worker takes one turn for each order."""
    ours, theirs = multiprocessing.Pipe()

    def serve():
        paths.rotate(random.randrange(len(paths)))
        while True:
            theirs.send(work(theirs.recv(), paths, TURN_NS))

    kind(target=serve, daemon=True).start()
    return ours


def delegate(phase, workers, ns):
    """As `work`, but the workers do it in turn."""
    end, watched, gaps = monotonic_ns() + ns, 0, []
    while monotonic_ns() < end:
        workers[0].send(phase)
        turn = workers[0].recv()
        workers.rotate()
        watched += turn[0]
        gaps += turn[1]
    return watched, gaps


def main(options):
    gc.disable()
    paths = deque(make_paths(options.stacks, options.depth))
    process = multiprocessing.get_context("fork").Process
    _idle = [start_worker(process, paths) for _ in range(options.idle)]
    workers = deque(start_worker(process, paths) for _ in range(options.processes))
    workers += (start_worker(threading.Thread, paths) for _ in range(options.threads))

    truth.say("ready")
    for phase, seconds in map(str.split, sys.stdin):
        start, ns = monotonic_ns(), int(float(seconds) * 1e9)
        watched, gaps = delegate(phase, workers, ns) if workers else work(phase, paths, ns)
        truth.report(start=start, end=monotonic_ns(), watched=watched, gaps=gaps)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--depth", type=int, default=30, help="Python frames in each stack")
parser.add_argument("--stacks", type=int, default=1, help="distinct stacks to go through")
parser.add_argument("--processes", type=int, default=0, help="children that take turns to work")
parser.add_argument("--threads", type=int, default=0, help="threads that take turns to work")
parser.add_argument("--idle", type=int, default=0, help="children that never work")
main(parser.parse_args())
