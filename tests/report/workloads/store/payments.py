import asyncio
import socket
import time
from contextlib import suppress

import truth

LATENCY = 0.1


def charge():
    """The bank doesn't answer."""
    start = time.monotonic()
    ours, banks = socket.socketpair()
    with ours, banks, suppress(TimeoutError):
        ours.settimeout(LATENCY)
        ours.makefile().readline()
    truth.report(waited=time.monotonic() - start)


async def confirm():
    await asyncio.sleep(LATENCY / 2)
