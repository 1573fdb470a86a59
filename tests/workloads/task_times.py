"""Tasks that take their time, and say how much it was."""

import asyncio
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


async def main():
    await asyncio.gather(timed("slow", slow()), timed("quick", quick()))


truth.pause()
asyncio.run(main())
truth.say("done")
truth.pause()
