"""A greenlet that is started under libffi and resumed from elsewhere, and then only switches."""

import ctypes

from greenlet import getcurrent, greenlet

import truth


def works():
    while True:
        truth.work(0.15)
        getcurrent().parent.switch()


def under_libffi(function):
    ctypes.CFUNCTYPE(None)(function)()


def pings():
    while True:
        getcurrent().parent.switch()


def pongs():
    truth.spin(0.2, lambda: [pinger.switch() for _ in range(100)])


worker, pinger = greenlet(works), greenlet(pings)
under_libffi(worker.switch)
worker.switch()
under_libffi(lambda: under_libffi(worker.switch))
truth.work(0.15)
pinger.switch()
under_libffi(pongs)
