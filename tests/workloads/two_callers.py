"""two_callers.py [NAME]: reaches one function by two ways, 3 to 1, until it is ended."""

import sys
import time


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def often():
    burn(0.03)


def seldom():
    burn(0.01)


def serve():
    while True:
        often()
        seldom()


if sys.argv[1:]:
    burn.__code__ = burn.__code__.replace(co_qualname=sys.argv[1])
serve()
