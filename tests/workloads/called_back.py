"""usage: called_back.py SECONDS   Works wherever the interpreter calls Python of its own accord."""

import asyncio
import atexit
import contextlib
import gc
import os
import signal
import sys
import threading
import weakref

import truth

SECONDS = float(sys.argv[1])


def work(*_):
    truth.work(SECONDS)


def nothing():
    pass


def hooked(install):
    def hook(frame, event, argument):
        if frame.f_code is nothing.__code__:
            work()
            return hook
        return None

    install(hook)
    nothing()
    install(None)


def monitored():
    events = sys.monitoring.events
    sys.monitoring.use_tool_id(3, "test")
    for event in events.PY_START, events.LINE, events.PY_RETURN:
        sys.monitoring.register_callback(3, event, work)
        sys.monitoring.set_local_events(3, nothing.__code__, event)
        nothing()
    sys.monitoring.set_local_events(3, nothing.__code__, 0)


def signalled():
    signal.signal(signal.SIGUSR1, work)
    os.kill(os.getpid(), signal.SIGUSR1)


class Finalized:
    __del__ = work


def collected():
    cycle = Finalized()
    cycle.itself = cycle
    reference = weakref.ref(cycle, work)
    del cycle
    gc.collect()
    return reference


def dropped_with_its_frame():
    return Finalized() and (lambda local: None)(Finalized())


def dropped_by_an_error():
    with contextlib.suppress(ZeroDivisionError):
        (lambda local: 1 / 0)(Finalized())


def dropped_generator():
    def generator():
        try:
            yield
        finally:
            work()

    next(generator())


class Special:
    __init__ = __getattr__ = __getitem__ = __init_subclass__ = work
    attribute = property(work)


def special_methods():
    special = Special()
    return special.missing, special[0], special.attribute, type("Child", (Special,), {})


def in_a_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()


def forks():
    if not os.fork():
        work()
        in_a_thread(work)
        os._exit(0)
    os.wait()


def leaves_a_local(local=threading.local()):  # noqa: B008
    local.value = Finalized()


async def wait():
    try:
        await asyncio.sleep(99)
    finally:
        work()


async def timed_out():
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(0):
            await wait()


async def fails():
    raise KeyError


async def in_a_group():
    with contextlib.suppress(Exception):
        async with asyncio.TaskGroup() as group:
            group.create_task(wait())
            group.create_task(fails())
            await wait()


async def left_open():
    async def rows():
        try:
            yield
        finally:
            work()

    async for _ in rows():
        break
    await asyncio.sleep(0.001)


async def eager():
    asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
    await asyncio.create_task(timed_out())


hooked(sys.settrace)
hooked(sys.setprofile)
signalled()
collected()
dropped_with_its_frame()
dropped_by_an_error()
dropped_generator()
special_methods()
in_a_thread(forks)
in_a_thread(leaves_a_local)
atexit.register(work)
if sys.version_info >= (3, 11):
    for scene in timed_out, in_a_group, left_open:
        asyncio.run(scene())
if sys.version_info >= (3, 12):
    monitored()
    asyncio.run(eager())
