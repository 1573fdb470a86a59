"""Greenlets that start once brood runs, and say how long they waited."""

import sys
import time

import truth
from schedulers import Queue, join, pause, sleep, spawn

waited = {}


def timed(wait, *arguments):
    start = time.monotonic()
    wait(*arguments)
    waited[wait.__name__] = waited.get(wait.__name__, 0) + time.monotonic() - start


def slow():
    sleep(4)


def quick():
    sleep(3.5)


def gets(queue):
    queue.get()


def brief():
    """They come and go, so most are younger than any search for them."""
    end = time.monotonic() + 3
    while time.monotonic() < end:
        join(spawn(timed, naps))


def naps():
    sleep(0.1)


pause()
crowd, queue = int(sys.argv[2]), Queue()
greenlets = [spawn(timed, slow), spawn(timed, quick)]
greenlets += [spawn(timed, gets, queue) for _ in range(crowd)]
for _ in range(crowd // 20):
    greenlets.append(spawn(brief))
    sleep(0.002)
join(greenlets[0])
for _ in range(crowd):
    queue.put(None)
for each in greenlets:
    join(each)
truth.report(waited=waited)
pause()
