"""Tasks that take their time, and say how much it was."""

import asyncio
import sys
import time

import truth


async def timed(name, coroutine):
    start = time.monotonic()
    await coroutine
    truth.report(name=name, seconds=time.monotonic() - start)


async def slow():
    await asyncio.sleep(2)


async def quick():
    await asyncio.sleep(1)


async def computes():
    for _ in range(40):
        truth.spin(0.005)
        await asyncio.sleep(0)


async def main():
    await asyncio.gather(timed("slow", slow()), timed("quick", quick()))
    if sys.argv[1:]:
        await timed("computes", computes())


asyncio.run(main())
