"""usage: on_aiohttp.py FD"""

import asyncio
import socket
import sys

from aiohttp import web

from handling import handle, handle_async


async def on_the_loop(request):
    return web.Response(text=await handle_async(request.query["n"]))


def once_awaited(loop, number):
    """A new thread can keep the GIL for 5 ms before its task waits, and has no route until then."""
    asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result()
    return handle(number)


async def in_the_pool(request):
    loop = asyncio.get_running_loop()
    work = loop.run_in_executor(None, once_awaited, loop, request.query["n"])
    return web.Response(text=await work)


app, admin = web.Application(), web.Application()
app.router.add_get("/orders", on_the_loop)
app.router.add_get(r"/orders/{token:\w+}", on_the_loop)
app.router.add_get("/reports", in_the_pool)
admin.router.add_get("/users/{token}", in_the_pool)
app.add_subapp("/admin", admin)
web.run_app(app, sock=socket.socket(fileno=int(sys.argv[1])))
