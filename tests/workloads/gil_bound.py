"""gil_bound.py SECONDS: four threads that want the GIL all the time, and one that works without."""

import os
import sys
import threading
import time

import truth

NOISE = os.open("/dev/urandom", os.O_RDONLY)


def contend():
    start = truth.thread_time()
    while time.time() < END:
        truth.count()
    truth.report(cpu=truth.thread_time() - start)


def let_go():
    while time.time() < END:
        os.read(NOISE, 1 << 22)


def together(function):
    go.wait()
    function()


go = threading.Event()
for function in [contend] * 4 + [let_go] * len(sys.argv[2:]):
    threading.Thread(target=together, args=(function,)).start()
END = time.time() + float(sys.argv[1])
go.set()
