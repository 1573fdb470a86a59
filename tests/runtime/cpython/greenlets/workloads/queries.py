"""Two coroutines that have SQLAlchemy run the same blocking code, which works or waits."""

import asyncio
import os
import sys
import threading

from greenlet import getcurrent
from sqlalchemy import event, text
from sqlalchemy.ext.asyncio import create_async_engine

import truth


def with_caller(frame):
    return truth.stack_of(getcurrent().parent.gr_frame) + truth.stack_of(frame)


def computes(connection, seconds):
    """It is resumed after the query, from another depth of the C stack."""
    truth.work(seconds, stack_of=with_caller)
    connection.execute(text("select 1"))
    truth.work(seconds, stack_of=with_caller)


async def orders(engine):
    async with engine.connect() as connection:
        await connection.run_sync(computes, 0.3)


async def products(engine):
    async with engine.connect() as connection:
        await connection.run_sync(computes, 0.15)


async def floods(engine):
    async with engine.connect() as connection:
        for _ in range(1000):
            await connection.execute(text("select 1"))


async def hangs(engine):
    async with engine.connect() as connection:
        await connection.execute(text("select hang()"))


def chain_of(coroutine):
    """With each greenlet's frames after those of the coroutine that has spawned it."""
    while hasattr(coroutine, "cr_frame"):
        frame = coroutine.cr_frame
        yield from truth.stack_of(frame)[-1:]
        if frame.f_code.co_name == "greenlet_spawn":
            yield from truth.stack_of(frame.f_locals["context"].gr_frame)
        coroutine = coroutine.cr_await


def blocks(connection, task):
    truth.report(waiting=list(chain_of(task.get_coro())), running=with_caller(sys._getframe()))
    truth.pause()


async def main():
    engine = create_async_engine(f"sqlite+aiosqlite:///{os.getpid()}.db")
    is_hanging = threading.Event()

    def hang():
        is_hanging.set()
        threading.Event().wait()

    event.listen(engine.sync_engine, "connect", lambda c, _: c.create_function("hang", 0, hang))
    if sys.argv[1] == "working":
        await asyncio.gather(orders(engine), products(engine))
        await floods(engine)
    else:
        task = asyncio.create_task(hangs(engine), name="waiting")
        await asyncio.get_running_loop().run_in_executor(None, is_hanging.wait)
        asyncio.current_task().set_name("running")
        async with engine.connect() as connection:
            await connection.run_sync(blocks, task)
    await engine.dispose()


asyncio.run(main())
