"""Loops that CPython's JIT compiles. Each scene reports its time, and whether it was compiled."""

import _opcode
import contextlib
import zlib

import relay

import truth

DATA = bytes(8192)
burn = relay.burn


def arithmetic(turns):
    total = 0
    for n in range(turns):
        total = (total + n * 3) % 1009


def brief_loop(n):
    for _ in (1, 2, 3):
        n += 1
    return n


def short_traces(turns):
    """Much of the time goes to entering and leaving them."""
    sum(map(brief_loop, range(turns * 5)))


def checksums(turns):
    for _ in range(turns):
        zlib.crc32(DATA)


def inner():
    checksums(20)


def called_back(turns):
    for _ in range(turns // 20):
        relay.call(inner)


def foreign(turns):
    for _ in range(turns):
        burn(0, "jit")


def is_compiled(function):
    for offset in range(0, len(function.__code__.co_code), 2):
        with contextlib.suppress(ValueError, RuntimeError, AttributeError):
            return _opcode.get_executor(function.__code__, offset) is not None
    return False


def measured(scene):
    readings = []
    seconds = truth.spin(0.1, lambda: scene(2000), readings) - truth.stalled(readings)
    truth.report(scene=scene.__name__, seconds=seconds)


compiled = []
for scene in arithmetic, checksums, foreign:
    scene(9000)
    compiled.append(is_compiled(scene))
truth.report(compiled=compiled)
for scene in arithmetic, short_traces, checksums, called_back, foreign:
    measured(scene)
