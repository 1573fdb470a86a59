"""Calls from places where it is easy to get the line wrong."""

import contextlib
import sys

import truth

SECONDS = 0.015


def loops():
    for turn in range(4):
        if turn % 2:
            truth.work(SECONDS / 2)
            continue
        while turn < 3:
            truth.work(SECONDS / 4)
            turn += 2


def call_over_several_lines():
    return "{first} {second}".format(
        first=truth.work(SECONDS),
        second=truth.work(
            SECONDS,
        ),
    )


def decorator(function):
    truth.work(SECONDS)

    def wrapper():
        return function()

    return wrapper


def decorators():
    @decorator
    @decorator
    def decorated():
        truth.work(SECONDS)

    decorated()


def generator():
    truth.work(SECONDS)
    yield
    truth.work(SECONDS)


def comprehensions():
    # fmt: off
    listed = [
        truth.work(SECONDS)
        for _ in range(1)
        if not truth.work(SECONDS)
    ]
    # fmt: on
    return any(truth.work(SECONDS) for _ in listed)


@contextlib.contextmanager
def manager():
    try:
        yield
    except KeyError:
        truth.work(SECONDS)
    finally:
        truth.work(SECONDS)


class Lazy(object):
    def __init__(self):
        truth.work(SECONDS)

    @property
    def value(self):
        return truth.work(SECONDS)


def very_long_function():
    """Thousands of statements, with gaps wider than one entry of a line table can span."""
    stretch = "    x = len(str(x)) + 1\n" * 1000 + "\n" * 300 + "    truth.work(SECONDS)\n"
    exec(compile("def long(x):\n" + stretch * 3 + "long(0)", "long.py", "exec"), globals())


def coroutines():
    source = """
async def inner():
    truth.work(SECONDS)

async def outer():
    await inner()

next(outer().__await__(), None)
"""
    exec(compile(source, "coroutines.py", "exec"), globals())


loops()
call_over_several_lines()
decorators()
list(generator())
comprehensions()
with manager():
    raise KeyError
lazy = Lazy().value
very_long_function()
if sys.version_info[0] == 3:
    coroutines()
