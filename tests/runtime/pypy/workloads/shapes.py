"""shapes.py NAME...: calls of known shapes, with nearly all of their time in one leaf.

Each shape first runs until the JIT has compiled it, and then under `measured`. Its report has the
CPU time of that, and the leaf's stack as PyPy itself gives it.
"""

import sys

import truth

SECONDS = 0.2
SCALE = 100
MODULUS = 2**127 - 1

probing = False
stack = []
kept = [None] * 5000


def probe():
    frame = sys._getframe(1)
    del stack[:]
    while frame.f_code.co_name != "main":
        code = frame.f_code
        stack.insert(0, (code.co_name, code.co_filename, code.co_firstlineno))
        frame = frame.f_back


def looping_leaf(turns):
    if probing:
        probe()
    total = 0
    for n in range(turns):
        total += n * n % 7
    return total


def straight_leaf(n):
    """Without a loop, so that the JIT inlines it."""
    if probing:
        probe()
    return pow(n + 2, 65537, MODULUS)


def allocating_leaf(n):
    if probing:
        probe()
    kept[n % len(kept)] = [n, (n, [n, n]), [n] * 20, {n: str(n)}]


def inner(turns):
    return looping_leaf(turns) + 1


def outer(turns):
    return inner(turns) + 1


def chain(scale):
    for _ in range(20):
        outer(10 * scale**2)


def forward(n):
    return straight_leaf(n) + 1


def inlined(scale):
    for n in range(10 * scale):
        forward(n)


def allocating(scale):
    for n in range(100 * scale):
        allocating_leaf(n)


def powers(count):
    for n in range(count):
        yield straight_leaf(n)


def tagged(numbers):
    for n in numbers:
        yield n, True


def generators(scale):
    for _ in tagged(powers(10 * scale)):
        pass


def descend(depth, turns):
    return descend(depth - 1, turns) + 1 if depth else looping_leaf(turns)


def recursion(scale):
    for _ in range(10):
        descend(20, 20 * scale**2)


def deep_recursion(scale):
    descend(900, 200 * scale**2)


def visit(depth, turns):
    total = 0
    for child in range(3):
        if child == 2:
            total += visit(depth - 1, turns) if depth else looping_leaf(turns)
    return total


def recursion_in_loops(scale):
    for _ in range(10):
        visit(8, 20 * scale**2)


def measured(shape):
    readings = [truth.thread_time()]
    while readings[-1] - readings[0] < SECONDS:
        shape(SCALE)
        readings.append(truth.thread_time())
    return readings


def warm_up(shape):
    """Functions are compiled after some thousand calls, which are quick on a small scale."""
    end = truth.thread_time() + SECONDS
    for scale in [1] * 3000 + [SCALE] * 10:
        if scale == SCALE or truth.thread_time() < end:
            shape(scale)


def main(names):
    global probing
    for name in names:
        shape = globals()[name]
        probing = True
        shape(1)
        probing = False
        warm_up(shape)
        readings = measured(shape)
        seconds, stalled = readings[-1] - readings[0], truth.stalled(readings)
        truth.report(shape=name, seconds=seconds, stalled=stalled, leaf_stack=stack)


main(sys.argv[1:])
