"""programs.py NAME calls | NAME run WARM_UP SECONDS: deterministic work for the JIT to compile.

`calls` prints every stack that the work has, by PyPy's own profile hook. `run` repeats the work,
first to warm the JIT up and then under `measured`.
"""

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
    print(json.dumps({"stacks": sorted(stacks)}))


def main(name, mode, warm_up=0, seconds=0):
    step = PROGRAMS[name]()
    if mode == "calls":
        print_calls(step)
    else:
        repeat(step, float(warm_up))
        measured(step, float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
