"""Two families of short tasks, which take over each other's memory as fast as they can."""

import asyncio
import sys

import truth

WORK = int(sys.argv[1]) if sys.argv[1:] else 2000


def red_work():
    return sum(range(WORK))


def blue_work():
    return sum(range(WORK))


async def red_step():
    red_work()
    await asyncio.sleep(0)


async def blue_step():
    blue_work()
    await asyncio.sleep(0)


async def red_child():
    await red_step()
    await red_step()


async def blue_child():
    await blue_step()


async def red_parent():
    while True:
        await asyncio.gather(asyncio.create_task(red_child(), name="red child"))


async def blue_parent():
    while True:
        await asyncio.create_task(blue_child(), name="blue child")


async def main():
    parents = [asyncio.create_task(red_parent(), name="red parent") for _ in range(3)]
    parents += [asyncio.create_task(blue_parent(), name="blue parent") for _ in range(3)]
    done = asyncio.Event()
    asyncio.get_running_loop().add_reader(sys.stdin, done.set)
    truth.say("ready")
    await done.wait()


asyncio.run(main())
