"""Two greenlets that take turns."""

from greenlet import greenlet

import truth


def ping():
    for _ in range(5):
        truth.work(0.02)
        second.switch()


def pong():
    while True:
        truth.work(0.02)
        first.switch()


first, second = greenlet(ping), greenlet(pong)
first.switch()
