"""A greenlet that works, and is then suspended for a time that the program notes."""

import time

from greenlet import getcurrent, greenlet

import truth


def park():
    truth.work(0.2)
    getcurrent().parent.switch()


parked = greenlet(park)
parked.switch()
start = time.monotonic()
time.sleep(3)
truth.report(wall=time.monotonic() - start)
parked.switch()
