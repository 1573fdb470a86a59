"""An asyncio task that waits, and one that works, each for a tenant of its own."""

import asyncio
import contextvars

import truth

tenant = contextvars.ContextVar("tenant")


async def wait():
    tenant.set("patient")
    await asyncio.sleep(0.6)


async def work():
    tenant.set("busy")
    truth.work(0.1)


async def main():
    await asyncio.gather(wait(), work())


asyncio.run(main())
