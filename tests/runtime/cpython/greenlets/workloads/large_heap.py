"""Beside a large heap, waves of greenlets start in new pools."""

import time

from greenlet import getcurrent, greenlet

import truth

WAVE = 200


def suspend():
    getcurrent().parent.switch()


def late():
    suspend()


def start(run):
    started = greenlet(run)
    started.switch()
    return started


def runs():
    """As under a hub, their parent is not main."""
    kept, ballast, waited = [start(suspend)], [], 0
    truth.pause()
    for _ in range(3):
        ballast += [bytes(size) for size in range(512) for _ in range(10)]
        began = time.monotonic()
        kept += [start(late) for _ in range(WAVE)]
        time.sleep(0.2)
        waited += (len(kept) - 1) * (time.monotonic() - began)
    kept.clear()
    truth.report(waited=waited)
    truth.pause()


heap = b"x" * (256 << 20)
greenlet(runs).switch()
