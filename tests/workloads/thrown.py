"""Works in generators and coroutines that are entered by an exception, in every way there is."""

import asyncio
import contextlib
import sys

import truth

SECONDS = float(sys.argv[1])


def work():
    truth.work(SECONDS)


def leaf(then):
    try:
        yield
    finally:
        then()


def middle(then):
    yield from leaf(then)


def outer(then):
    yield from middle(then)


def throw(then=work):
    chain = outer(then)
    next(chain)
    with contextlib.suppress(KeyError):
        chain.throw(KeyError())


def throw_again():
    throw(throw)


def close():
    chain = outer(work)
    next(chain)
    chain.close()


async def wait():
    try:
        await asyncio.sleep(99)
    finally:
        work()


async def handler():
    await wait()


async def rows():
    yield await handler()


async def read():
    async for _ in rows():
        pass


async def export():
    await read()


async def cancel(coroutine):
    task = asyncio.ensure_future(coroutine)
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])


async def query():
    future = loop.create_future()
    loop.call_soon(future.set_exception, OSError())
    with contextlib.suppress(OSError):
        await future
    work()


async def request():
    await query()


async def resource():
    try:
        yield
    finally:
        work()


async def aclose():
    held = resource()
    await held.asend(None)
    await held.aclose()


async def athrow():
    held = resource()
    await held.asend(None)
    with contextlib.suppress(KeyError):
        await held.athrow(KeyError())


throw()
throw_again()
close()
loop = asyncio.new_event_loop()
for scene in cancel(handler()), cancel(export()), request(), aclose(), athrow():
    loop.run_until_complete(scene)
