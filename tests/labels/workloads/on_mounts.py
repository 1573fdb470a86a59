"""Mounted applications that go on in another task or thread, with routes like the outer one's."""

import flask
from asgiref.wsgi import WsgiToAsgi
from fastapi import FastAPI, Request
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
app.mount("/django", on_django.asgi)
