"""Beside a large heap, waves of greenlets start in new pools. After a pause, one more."""

import time

from greenlet import getcurrent, greenlet

import truth

WAVE = 200


def suspend():
    getcurrent().parent.switch()


def late():
    suspend()


def unseen():
    suspend()


def steady():
    suspend()


def start(run):
    started = greenlet(run)
    started.switch()
    return started


def waves():
    kept, ballast, waited = [], [], 0
    time.sleep(0.3)
    for _ in range(3):
        ballast += [bytes(size) for size in range(512) for _ in range(10)]
        for _ in range(WAVE):
            kept.append(start(late))
            waited -= time.monotonic()
        time.sleep(0.4)
    while kept:
        waited += time.monotonic()
        kept.pop()
    time.sleep(0.1)
    truth.report(waited=waited)


def runs():
    """As under a hub, their parent is not main."""
    kept = [start(steady)]
    truth.pause()
    waves()
    truth.pause()
    time.sleep(0.8)
    kept.append(start(unseen))
    truth.report(waited=0.8)
    truth.pause()


heap = b"x" * (256 << 20)
greenlet(runs).switch()
