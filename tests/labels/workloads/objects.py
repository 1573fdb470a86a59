"""Works beside objects of every make, and reports the labels that objects.rules should give."""

import asyncio
import contextvars
import itertools
import sys
import threading

import truth
from handling import in_function_called

numbers = itertools.count()
tenant, user = contextvars.ContextVar("tenant"), contextvars.ContextVar("app.user")


def expect(**labels):
    number = next(numbers)
    truth.report(number=number, labels=labels)
    in_function_called(f"request_{number}", truth.spin)(0.006)


class Plain:
    def __init__(self, **attributes):
        for name, value in attributes.items():
            setattr(self, name, value)


class Slotted:
    __slots__ = ("other", "value")


class Heir(Slotted):
    pass


class WithDefault(Plain):
    value = "of the class"


class Mapping(dict):
    pass


def holding(kind, value):
    holder = kind()
    holder.value = value
    return holder


def by_attribute(holder, **labels):
    expect(**labels)


def by_cell(holder, **labels):
    expect(**labels)
    return lambda: holder


def closing_over(name):
    def inner():
        expect(value=name)

    return inner


def by_items(table, **labels):
    expect(**labels)


def by_closure(function, **labels):
    expect(**labels)


def by_name(name, **labels):
    expect(**labels)


def by_either(holder, **labels):
    expect(**labels)


def in_layer(layer, *others, **labels):
    return in_layer(*others, **labels) if others else expect(**labels)


def attributes():
    for kind in Plain, Slotted, Heir, Mapping, WithDefault:
        by_attribute(holding(kind, kind.__name__), value=kind.__name__)
    by_attribute(WithDefault(), value="of the class")
    by_attribute(Plain(**{f"a{i}": i for i in range(300)}, value="last"), value="last")
    materialized = holding(Plain, "in a dictionary")
    vars(materialized)
    by_attribute(materialized, value="in a dictionary")
    by_attribute(Slotted())
    by_attribute(None)
    by_attribute(holding(Plain, None))
    by_either(Plain(second="second"), value="second")
    by_either(Plain(second="second", first="first"), value="first")


def variables(captured="captured"):
    by_cell(holding(Plain, "in a cell"), value="in a cell")
    closing_over("free")()
    by_closure(lambda: captured, value="captured")
    by_items({1: 2, "a key": {"prefix": 0, "prefix-7": [0, ("item",)]}}, value="item")
    by_items({"a key": {"prefix-7": []}})
    by_items({"another": 1})
    in_layer("/api", "/v1/", "items", value="/api/v1/items")


def values():
    for text in "café", "注文", "🛒 cart":
        by_name(text, value=text)
    for number in 0, 4711, -5, 2**127:
        by_name(number, value=str(number))
    by_name("/search?q=hunter2secret", value="/search")
    by_name("", value="-")
    by_name("a\0b\x1b[2J\nc;d\udcff", value="a\ufffdb\ufffd[2J\ufffdc:d\ufffd")
    by_name(128 * "x", value=128 * "x")
    by_name(129 * "x", value=125 * "x" + "…")
    by_name(100_000 * "注", value=41 * "注" + "…")


def contexts():
    tenant.set("alone")
    expect(tenant="alone")
    for number in range(100):
        contextvars.ContextVar(f"other-{number}").set(number)
    user.set(holding(Plain, 7))
    tenant.set("among many")
    expect(tenant="among many", user="7")
    contextvars.Context().run(expect)
    contextvars.ContextVar("tenant").set("a namesake's")
    expect(user="7")


async def awaiting(name, wrap):
    def work():
        is_awaited.wait()
        expect(value=name)

    loop, is_awaited = asyncio.get_running_loop(), threading.Event()
    loop.call_later(0.001, is_awaited.set)
    await wrap(loop.run_in_executor(None, work))


async def hand_overs():
    await awaiting("itself", lambda future: future)
    await awaiting("shielded", asyncio.shield)
    await awaiting("gathered", asyncio.gather)
    await awaiting("waited for", lambda future: asyncio.wait([future]))


attributes()
variables()
values()
contextvars.copy_context().run(contexts)
if sys.version_info >= (3, 9):  # noqa: UP036
    asyncio.run(hand_overs())
