"""An event loop with many brief steps. One task blocks it by sleeping, and one by computing."""

import asyncio
import sys
import time

import truth


def read_settings():
    time.sleep(0.4)


def resize_image():
    end = time.monotonic() + 0.25
    while time.monotonic() < end:
        truth.count()


async def serve(work):
    began = time.monotonic()
    await asyncio.sleep(0.2)
    start = time.monotonic()
    work()
    blocked = time.monotonic() - start
    await asyncio.sleep(0.2)
    truth.report(name=work.__name__, blocked=blocked, wall=time.monotonic() - began)


async def chat():
    while True:
        truth.spin(0.001)
        await asyncio.sleep(0.02)


async def main():
    chats = [asyncio.create_task(chat()) for _ in range(5)]
    for work in read_settings, resize_image:
        await asyncio.create_task(serve(work), name=f"for {work.__name__}")
    for task in chats:
        task.cancel()


if sys.argv[1:] == ["uvloop"]:
    import uvloop

    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
asyncio.run(main())
