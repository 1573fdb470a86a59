"""crowd.py COUNT [HZ]: that many idle threads, and one more that wakes so often."""

import sys
import threading
import time

import truth

never = threading.Event()


def idle():
    never.wait()


def tick(hz):
    while not never.wait(1 / hz):
        pass


def timed_sleep(seconds):
    start = time.monotonic()
    time.sleep(seconds)
    truth.report(function=sys._getframe(1).f_code.co_name, wall=time.monotonic() - start)


def long_wait():
    timed_sleep(0.7)


def short_wait():
    timed_sleep(0.2)


def newcomer():
    timed_sleep(0.4)


for _ in range(int(sys.argv[1])):
    threading.Thread(target=idle, daemon=True).start()
for hz in sys.argv[2:]:
    threading.Thread(target=tick, args=(float(hz),), daemon=True).start()
truth.pause()
long_wait()
short_wait()
threading.Thread(target=newcomer).start()
truth.pause()
