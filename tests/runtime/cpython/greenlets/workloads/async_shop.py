"""A Starlette application whose routes share one handler, which works in SQLAlchemy's greenlets."""

from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

import truth
from requests_by_number import as_request

engine = create_async_engine("sqlite+aiosqlite:///shop.db")


def handle(connection, number):
    for _ in range(3):
        connection.execute(text("select 1"))
    readings = []
    seconds = truth.spin(0.003 * (2 + number), readings=readings)
    truth.report(number=number, seconds=seconds, stalled=truth.stalled(readings))


async def view(request):
    number = int(request.query_params["n"])
    async with engine.connect() as connection:
        await connection.run_sync(as_request(number, handle), number)
    return PlainTextResponse("done")


paths = "/orders/{token}", "/products", "/reports/{year}"
app = Starlette(routes=[Route(path, view) for path in paths])
