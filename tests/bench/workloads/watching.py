"""Stands in for tests/labels/workloads/handling.py: a handler reports how it is interrupted."""

import asyncio
import ctypes
import os
import time

import truth

ROOM = 100_000
library = ctypes.CDLL(os.path.abspath("libgaps.so"))


class Watch(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_long) for name in ("wanted_ns", "watched_ns", "room", "count")),
        ("gaps", ctypes.POINTER(ctypes.c_long)),
    ]


def handle(milliseconds):
    watch = Watch(int(milliseconds) * 10**6, 0, ROOM, 0, (ctypes.c_long * ROOM)())
    time.sleep(0.01)  # by when a pool's thread is awaited
    library.watch_clock(ctypes.byref(watch))
    truth.report(watched=watch.watched_ns, gaps=watch.gaps[: watch.count])
    return "done"


async def handle_async(milliseconds):
    await asyncio.sleep(0)
    return handle(milliseconds)
