"""Leaves its PID, and the wall time of two functions, in the file `truth`."""

import os
import time


def busy():
    end = time.monotonic() + 0.3
    while time.monotonic() < end:
        pass


def asleep():
    time.sleep(0.2)


def timed(function):
    start = time.monotonic()
    function()
    return time.monotonic() - start


time.sleep(0.2)  # for the profiler to find it
seconds = timed(busy), timed(asleep)
with open("truth", "w") as truth:
    print(os.getpid(), *seconds, file=truth)
