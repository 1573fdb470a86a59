"""programs.py NAME calls | NAME run WARM_UP SECONDS: deterministic work for the JIT to compile.

`calls` prints every stack that the work has, and that the finalizers of its garbage have, by PyPy's
own profile hook. `run` repeats the work, first to warm the JIT up and then under `measured`.
"""

import gc
import json
import sys
import time

PROGRAMS = {}


def program(set_up):
    PROGRAMS[set_up.__name__] = set_up
    return set_up


def source_of(module, size):
    with open(__import__(module).__file__) as file:
        return "".join(file.readlines()[:size])


def nested(depth):
    if not depth:
        return [1, 2.5, "three", None]
    return {f"key{i}": [nested(depth - 1), i] for i in range(3)}


@program
def tree():
    def weigh(node):
        return len(node) * 3 % 7

    def walk(node):
        total = 0
        for child in node:
            total += walk(child)
        return total if node else weigh(node)

    def grow(depth):
        return [grow(depth - 1) for _ in range(5)] if depth else []

    root = grow(5)
    return lambda: walk(root)


@program
def difflib():
    import difflib

    old = source_of("textwrap", 80).splitlines()
    new = [line.replace("the", "a") for line in old]
    return lambda: list(difflib.ndiff(old, new))


@program
def json_encoder():
    data = nested(4)
    return lambda: json.dumps(data, indent=1)


@program
def tokenize():
    import io
    import tokenize

    text = source_of("heapq", 600)
    return lambda: list(tokenize.generate_tokens(io.StringIO(text).readline))


@program
def ast_unparse():
    import ast

    module = ast.parse(source_of("bisect", 1000))
    return lambda: ast.unparse(module)


@program
def regex_compiler():
    import sre_compile

    pattern = r"(?P<user>[\w.+-]+)@(?:[a-z0-9]+\.)+(com|org|net)|\b\d{1,3}(\.\d{1,3}){3}\b"
    return lambda: sre_compile.compile(pattern)


@program
def fractions():
    from fractions import Fraction

    return lambda: sum(Fraction(1, n) * Fraction(n, n + 2) for n in range(1, 100))


@program
def decimal():
    from _pydecimal import Decimal

    return lambda: [(Decimal(n) / 7).sqrt().quantize(Decimal("0.001")) for n in range(1, 40)]


@program
def html_parser():
    from html.parser import HTMLParser

    page = '<div class="row" id=a><a href="/x?a=1&amp;b=2">text &lt; more</a><br/></div>' * 40
    return lambda: HTMLParser().feed(page)


@program
def email():
    import email
    import email.policy

    text = "From: Shop <shop@example.com>\nTo: a@example.com, b@example.com\nSubject: Hi\n\nText\n"
    return lambda: email.message_from_string(text, policy=email.policy.default).items()


@program
def pprint():
    import pprint

    data = nested(3)
    return lambda: pprint.pformat(data, width=40)


@program
def deepcopy():
    import copy

    data = nested(4)
    return lambda: copy.deepcopy(data)


@program
def asyncio():
    import asyncio

    async def produce(queue):
        for n in range(100):
            await queue.put(n)

    async def consume(queue):
        for _ in range(100):
            await queue.get()

    async def both():
        queue = asyncio.Queue(4)
        await asyncio.gather(produce(queue), consume(queue))

    loop = asyncio.new_event_loop()
    return lambda: loop.run_until_complete(both())


@program
def minidom():
    from xml.dom import minidom

    page = "<orders>" + '<order id="1"><item>tea</item><item>rice</item></order>' * 30 + "</orders>"
    return lambda: minidom.parseString(page).toprettyxml()


@program
def logging():
    import io
    import logging

    logger = logging.Logger("shop")
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger.addHandler(handler)

    def log():
        handler.stream.seek(0)
        for n in range(50):
            logger.log(10 * (n % 4 + 1), "order %d of %s", n, "tea")

    return log


@program
def pickle():
    import pickle

    data = nested(3)
    return lambda: pickle._loads(pickle._dumps(data))


@program
def configparser():
    import configparser

    text = "".join(f"[s{n}]\nroot = /srv\npath = %(root)s/{n}\n# note\n" for n in range(20))

    def parse():
        parser = configparser.ConfigParser()
        parser.read_string(text)
        return [dict(parser[name]) for name in parser]

    return parse


@program
def yield_from():
    def leaves(node):
        if isinstance(node, dict):
            yield from values(node)
        elif isinstance(node, list):
            for item in node:
                yield from leaves(item)
        else:
            yield node

    def values(node):
        for value in node.values():
            yield from leaves(value)

    data = nested(3)
    return lambda: sum(len(str(leaf)) for leaf in leaves(data))


@program
def async_layers():
    import asyncio
    import contextlib

    @contextlib.asynccontextmanager
    async def transaction(lock):
        async with lock:
            yield

    async def rows(count):
        for n in range(count):
            await asyncio.sleep(0)
            yield n

    async def query(lock):
        async with transaction(lock):
            return [str(row) async for row in rows(5)]

    async def view(lock):
        return ",".join(await query(lock))

    async def middleware(lock, depth):
        return await (middleware(lock, depth - 1) if depth else view(lock))

    async def serve():
        lock = asyncio.Lock()
        await asyncio.gather(*(middleware(lock, 2) for _ in range(10)))

    loop = asyncio.new_event_loop()
    return lambda: loop.run_until_complete(serve())


def repeat(step, seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        step()


def measured(step, seconds):
    repeat(step, seconds)


def print_calls(step):
    stacks = set()

    def note(frame, event, _):
        stack = []
        while event == "call" and frame.f_code is not print_calls.__code__:
            code = frame.f_code
            stack.append((code.co_name, code.co_filename, code.co_firstlineno))
            frame = frame.f_back
        stacks.add(tuple(reversed(stack)))

    sys.setprofile(note)
    for _ in range(3):
        step()
    sys.setprofile(None)
    own = sorted(stacks)

    # Finalizers are held back, or most would run inside the hook, where it doesn't see them.
    stacks.clear()
    for _ in range(3):  # an object that has one outlives a collection
        gc.disable_finalizers()
        gc.collect()
        sys.setprofile(note)
        gc.enable_finalizers()
        sys.setprofile(None)
    print(json.dumps({"stacks": own, "finalizers": sorted(stacks)}))


def main(name, mode, warm_up=0, seconds=0):
    step = PROGRAMS[name]()
    if mode == "calls":
        print_calls(step)
    else:
        repeat(step, float(warm_up))
        measured(step, float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
