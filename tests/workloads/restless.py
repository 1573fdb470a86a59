"""Sleeps in two places by turns, so briefly that it often wakes while its stack is being read."""

import time

import truth


def nap():
    time.sleep(0.0001)


def left(depth):
    return left(depth - 1) if depth else nap()


def right(depth):
    return right(depth - 1) if depth else nap()


def toss():
    start = time.monotonic()
    while time.monotonic() - start < 1.5:
        left(40)
        right(40)
    return time.monotonic() - start


# With slack, the sampler's timer would end the naps too, and so never find the thread running.
with open("/proc/self/timerslack_ns", "w") as slack:
    slack.write("1")
truth.report(wall=toss())
