"""Serves requests that each handle an order and touch fresh pages, and times both parts.

Each line of input is a profiler to run inside, or `none`; the pages a request; and the seconds.
"""

import json
import mmap
import resource
import sys
import time
import tracemalloc
from contextlib import contextmanager, nullcontext
from itertools import cycle
from statistics import median

import memray

import truth

ORDER = {"items": [{"sku": f"sku-{n}", "price": n / 7, "tags": ["new", "red"]} for n in range(40)]}
DEPTH = 30
STOLEN = 2  # a request that takes this many times the usual has lost its CPU

# Large, since brood picks pages by their addresses.
ARENA = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE)
ARENA.madvise(mmap.MADV_NOHUGEPAGE)


@contextmanager
def tracing():
    tracemalloc.start()
    yield
    tracemalloc.stop()


INSIDE = {
    "none": nullcontext,
    "tracemalloc": tracing,
    "memray": lambda: memray.Tracker(destination=memray.FileDestination("memray.bin", True, False)),
}


def handle_order():
    for _ in range(16):
        order = json.loads(json.dumps(ORDER))
        "".join(f"{item['sku']}: {item['price']:.2f}\n" for item in order["items"])


def touch(start, pages):
    size = pages * mmap.PAGESIZE
    ARENA[start : start + size : mmap.PAGESIZE] = bytes(pages)
    ARENA.madvise(mmap.MADV_DONTNEED, start, size)


def serve(pages, seconds, depth=DEPTH):
    """The times of each request's parts."""
    if depth:
        return serve(pages, seconds, depth - 1)
    size, laps = pages * mmap.PAGESIZE, []
    end = time.perf_counter() + seconds
    for start in cycle(range(0, len(ARENA) - size, size)):
        began = time.perf_counter()
        handle_order()
        handled = time.perf_counter()
        touch(start, pages)
        now = time.perf_counter()
        laps.append((handled - began, now - handled))
        if now > end:
            return laps


def faults():
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt


truth.say("ready")
for line in sys.stdin:
    inside, pages, seconds = line.split()
    with INSIDE[inside]():
        before = faults()
        laps = serve(int(pages), float(seconds))
        faults_each = (faults() - before) / len(laps)
    limit = STOLEN * median(map(sum, laps))
    kept = [lap for lap in laps if sum(lap) < limit]
    python, paging = (sum(part) / len(kept) for part in zip(*kept, strict=True))
    truth.report(python=python, paging=paging, faults=faults_each)
