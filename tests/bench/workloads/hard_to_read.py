"""hard_to_read.py SHAPE THREADS SECONDS: reports how it is interrupted, beside idle threads.

This also runs on Python 2.7.
"""

import ctypes
import os
import random
import sys
import threading

import truth

ROOM = 100000
DEPTH = 1000


class Watch(ctypes.Structure):
    _fields_ = [(name, ctypes.c_long) for name in ("wanted_ns", "watched_ns", "room", "count")] + [
        ("gaps", ctypes.POINTER(ctypes.c_long))
    ]


def chain(callee, name_length):
    for number in range(DEPTH):
        name = ("step_" + str(number)).ljust(name_length, "x")
        scope = {"callee": callee}
        exec(compile("def " + name + "(): callee()", name + ".py", "exec"), scope)
        callee = scope[name]
    return callee


def scatter_thread_states(count=100000, size=1024):
    """Appends false states to the list, in an order that misses every cache. For Python 3."""
    ctypes.pythonapi.PyThreadState_Get.restype = ctypes.POINTER(ctypes.c_void_p)
    block = ctypes.create_string_buffer(b"\1" * (count * size))
    state = ctypes.pythonapi.PyThreadState_Get()
    for index in random.sample(range(count), count):
        state[1] = ctypes.addressof(block) + index * size  # `next`
        state = ctypes.cast(state[1], ctypes.POINTER(ctypes.c_void_p))
    state[1] = ctypes.cast(ctypes.pythonapi.PyThreadState_Get(), ctypes.c_void_p).value
    return block


shape, threads, seconds = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
library = ctypes.CDLL(os.path.abspath("libgaps.so"))
watch = Watch(int(seconds * 1e9), 0, ROOM, 0, (ctypes.c_long * ROOM)())
sys.setrecursionlimit(2 * DEPTH)
threading.stack_size(128 << 10)
for _ in range(threads):
    thread = threading.Thread(target=threading.Event().wait)
    thread.daemon = True
    thread.start()


def work():
    in_thread = shape in ("native", "ring")
    (library.watch_clock_in_thread if in_thread else library.watch_clock)(ctypes.byref(watch))


outermost = work
if shape in ("deep", "long names"):
    outermost = chain(work, 20 if shape == "deep" else 15000)
kept = scatter_thread_states() if shape == "ring" else None
truth.pause()
outermost()
truth.report(watched=watch.watched_ns, gaps=watch.gaps[: watch.count])
os._exit(0)
