"""Tasks side by side (`flat`) or each awaiting the next (`nested`); or one that is `deep`."""

import asyncio
import os
import sys

import truth

shape, count = sys.argv[1], int(sys.argv[2])
tasks = []


async def idle(last):
    if last:
        asyncio.get_running_loop().call_soon(truth.say, "ready")
    await asyncio.Future()


async def nested(left):
    await (
        asyncio.create_task(nested(left - 1), name=None if left > 1 else "innermost")
        if left
        else idle(True)
    )


async def deep(left):
    await (deep(left - 1) if left else idle(True))


async def main():
    asyncio.get_running_loop().add_reader(sys.stdin, os._exit, 0)
    if shape == "nested":
        await nested(count)
    if shape == "deep":
        sys.setrecursionlimit(2 * count)
        await deep(count)
    tasks.extend(asyncio.create_task(idle(n == count - 1)) for n in range(count))
    await asyncio.Future()


asyncio.run(main())
