"""A task that blocks its loop in two ways, then awaits, and says how long each took."""

import asyncio
import time
from contextlib import contextmanager

import truth

SECONDS = 0.5


def sleeps():
    time.sleep(SECONDS)


def computes():
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        pass


async def awaits():
    await asyncio.sleep(SECONDS)


@contextmanager
def timed(name):
    start = time.monotonic()
    yield
    truth.report(name=name, seconds=time.monotonic() - start)


async def handler():
    with timed("sleeps"):
        sleeps()
    with timed("computes"):
        computes()
    with timed("awaits"):
        await awaits()


async def main():
    await asyncio.create_task(handler(), name="handler")


truth.pause()
asyncio.run(main())
truth.say("done")
truth.pause()
