import asyncio

from fastapi import APIRouter, FastAPI

from handling import handle, handle_async

app, inner, router = FastAPI(), FastAPI(), APIRouter()


@app.middleware("http")
async def in_a_task_of_its_own(request, call_next):
    return await call_next(request)


@app.get("/items/{token}")
@router.get("/users/{token}")
@inner.get("/status")
async def on_the_loop(n: int):
    return await handle_async(n)


@app.get("/reports")
@router.get("/files/{token}")
def in_the_pool(n: int):
    return handle(n)


@app.get("/gathered")
async def in_a_child_tasks_thread(n: int):
    return await asyncio.gather(asyncio.to_thread(handle, n))


app.include_router(router, prefix="/v1")
app.include_router(router, prefix="/v2")
app.mount("/inner", inner)
