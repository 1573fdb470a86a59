from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route

from handling import handle, handle_async


async def on_the_loop(request):
    return PlainTextResponse(await handle_async(request.query_params["n"]))


def in_the_pool(request):
    return PlainTextResponse(handle(request.query_params["n"]))


shared = [Route("/users/{token}", on_the_loop), Route("/reports", in_the_pool)]
app = Starlette(routes=[*shared, Mount("/api", routes=[Mount("/{tenant}", routes=shared)])])
