"""threads.py SECONDS: two threads that contend for the GIL, and one that sleeps meanwhile."""

import sys
import threading
import time

import truth

SECONDS = float(sys.argv[1])


def first():
    truth.work(SECONDS)


def second():
    truth.work(SECONDS)


def rest():
    start = time.time()
    time.sleep(2 * SECONDS)
    truth.report(slept=time.time() - start)


truth.pause()
for target in (first, second, rest):
    threading.Thread(target=target).start()
