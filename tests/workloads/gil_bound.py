"""gil_bound.py SECONDS: four threads that want the GIL all the time, and one that works without."""

import os
import sys
import threading
import time

import truth

END = time.time() + float(sys.argv[1])
NOISE = os.open("/dev/urandom", os.O_RDONLY)


def contend():
    start = truth.thread_time()
    while time.time() < END:
        truth.count()
    truth.report(cpu=truth.thread_time() - start)


def let_go():
    while time.time() < END:
        os.read(NOISE, 1 << 22)


for target in [contend] * 4 + [let_go] * len(sys.argv[2:]):
    threading.Thread(target=target).start()
