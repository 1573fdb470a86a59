"""Runs Numba kernels: in forked children that live for 20 ms, and then itself."""

import json
import os
import time

import numba


@numba.njit
def leaf(n):
    total = 0.0
    for i in range(n):
        total = total * 0.5 + i
    return total


# A recursive function is not inlined, so its frames must be unwound.
@numba.njit("float64(int64, int64)")
def descend(depth, n):
    return leaf(n) if depth == 0 else 1 / (1 + descend(depth - 1, n))


def run(seconds):
    start = time.thread_time()
    while time.thread_time() < start + seconds:
        descend(2, 1_000_000)
    os.write(1, json.dumps({"pid": os.getpid(), "seconds": time.thread_time() - start}).encode())
    os.write(1, b"\n")


print("compiled", flush=True)
input()
for _ in range(10):
    if os.fork() == 0:
        run(0.02)
        os._exit(0)
    os.wait()
run(0.3)
os._exit(0)
