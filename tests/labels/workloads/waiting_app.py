"""Requests that wait for a line of input: on the loop, in a child task and in a thread."""

import asyncio
import sys
import threading
import time

from fastapi import FastAPI

import truth

app = FastAPI()
released = threading.Event()


def note(route, start):
    truth.report(route=route, seconds=time.monotonic() - start)
    return "done"


def release():
    sys.stdin.readline()
    released.set()


async def wait_on_the_loop():
    truth.say("waiting")
    while not released.is_set():
        await asyncio.sleep(0.05)


@app.get("/loop/{token}")
async def on_the_loop():
    start = time.monotonic()
    await wait_on_the_loop()
    return note("/loop/{token}", start)


@app.get("/child")
async def in_a_child_task():
    start = time.monotonic()
    await asyncio.gather(wait_on_the_loop())
    return note("/child", start)


@app.get("/pool")
def wait_in_the_pool():
    start = time.monotonic()
    time.sleep(0.05)  # or the stack that it waits in might be read before its task waits
    truth.say("waiting")
    released.wait()
    return note("/pool", start)


threading.Thread(target=release, daemon=True).start()
