"""Mounted applications that go on in another task or thread, with routes like the outer one's."""

import asyncio

import flask
from asgiref.wsgi import WsgiToAsgi
from fastapi import FastAPI, Request, Response
from starlette.middleware.wsgi import WSGIMiddleware

import on_django
from handling import handle, handle_async

app, parted, deeper, legacy = FastAPI(), FastAPI(), FastAPI(), flask.Flask(__name__)


@parted.middleware("http")
async def in_a_task_of_its_own(request, call_next):
    return await call_next(request)


@app.get("/status")
@parted.get("/status")
@deeper.get("/status")
async def on_the_loop(n: int):
    return await handle_async(n)


@parted.get("/reports")
def in_the_pool(n: int):
    return handle(n)


@legacy.get("/status")
def under_wsgi():
    return handle(flask.request.args["n"])


async def unknown_adapter(scope, receive, send):
    client = legacy.test_client()
    options = {
        "base_url": "http://shop" + scope["root_path"],
        "query_string": scope["query_string"].decode(),
    }
    response = await asyncio.to_thread(client.get, "/status", **options)
    await Response(response.data)(scope, receive, send)


@app.get("/calling")
async def makes_a_request_of_its_own(request: Request):
    async def ignore(message):
        pass

    scope = {key: request.scope[key] for key in ("type", "method", "headers", "query_string")}
    await app(scope | {"path": "/status"}, request.receive, ignore)
    return "done"


parted.mount("/deeper", deeper)
app.mount("/parted", parted)
app.mount("/old/{tenant}", WSGIMiddleware(legacy))
app.mount("/adapted", WsgiToAsgi(legacy))
app.mount("/unknown", unknown_adapter)
app.mount("/django", on_django.asgi)
