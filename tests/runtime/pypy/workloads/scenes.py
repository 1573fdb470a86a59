"""Scenes that each stay in one phase, or whose phases PyPy times itself.

scenes.py SECONDS SCENE...           one after the other; a scene that is named twice runs twice
scenes.py SECONDS workers COUNT      forked workers that each warm up, and then collect
"""

import gc
import os
import sys
import threading
import time

import pypyjit

import truth

SECONDS = float(sys.argv[1])
NOISE = os.open("/dev/urandom", os.O_RDONLY)
FRESH = """
def fresh():
    total, seen = 0, {}
    for i in range(1400):
        total += len(str(i + %d)) if i %% 3 else i * i
        seen[i & 15] = (total, i)
"""
UNTIL_TRACED = """
def hot():
    traces = snapshot().counters["TRACING"]
    while snapshot().counters["TRACING"] == traces:
        pass
    action()
"""


class Collections:
    seconds = 0

    def on_gc_minor(self, stats):
        self.seconds += stats.duration

    on_gc_collect_step = on_gc_minor


collections = Collections()
gc.hooks.on_gc_minor = gc.hooks.on_gc_collect_step = collections.on_gc_minor


def clocks():
    jit = sum(pypyjit.get_stats_snapshot().counter_times.values())
    return {"wall": time.time(), "jit": jit, "gc": collections.seconds}


def arithmetic():
    total = i = 0
    while i < 200000:
        total, i = total ^ i, i + 1


def compiled():
    truth.spin(SECONDS, arithmetic)


def interpreted():
    pypyjit.set_param("off")
    scope = {}
    exec(FRESH % 0, scope)
    end = truth.thread_time() + SECONDS
    while truth.thread_time() < end:
        scope["fresh"]()
    pypyjit.set_param("default")


def warming():
    def step():
        scope = {}
        exec(FRESH % os.getpid(), scope)
        scope["fresh"]()

    truth.spin(SECONDS, step)


def collecting():
    """Most objects survive the nursery, and die old."""
    kept = [None] * 100000

    def step():
        for i in range(0, len(kept), 7):
            kept[i] = [[i], [i]]

    truth.spin(SECONDS, step)


def library():
    """Real code, from cold."""
    import difflib
    import fractions
    import json
    import pprint

    with open(difflib.__file__.rstrip("c")) as source:
        lines = source.readlines()[:200]

    def step():
        list(difflib.ndiff(lines[:40], [line.replace("e", "a") for line in lines[:40:4]]))
        pprint.pformat(json.loads(json.dumps([line.split() for line in lines], indent=1)))
        sum(fractions.Fraction(1, n) for n in range(1, 200))

    truth.spin(SECONDS, step)


def collecting_by_hand():
    truth.spin(SECONDS, gc.collect)


def reading():
    truth.spin(SECONDS, lambda: os.read(NOISE, 1 << 19))


def while_tracing(action):
    """The tracer runs what it traces, so PyPy counts all of the action as tracing."""
    scope = {"snapshot": pypyjit.get_stats_snapshot, "action": action}
    exec(UNTIL_TRACED, scope)
    scope["hot"]()


def called_by_the_tracer():
    while_tracing(compiled)


def beside_the_tracer():
    def action():
        thread = threading.Thread(target=bystander)
        thread.start()
        thread.join()

    while_tracing(action)


def bystander():
    compiled()


def measured(scene):
    before = clocks()
    globals()[scene]()
    after = clocks()
    truth.report(scene=scene, **{key: after[key] - before[key] for key in after})


def workers(count):
    global SECONDS
    SECONDS /= 2
    for _ in range(count):
        if not os.fork():
            measured("warming")
            measured("collecting")
            os._exit(0)
        os.wait()


truth.spin(0.02, arithmetic)
if sys.argv[2] == "workers":
    workers(int(sys.argv[3]))
else:
    for name in sys.argv[2:]:
        measured(name)
