"""hot_lines.py NAME...: loops with nearly all of their time on one line of each function.

Each line has cheap ones before and after it, so that a position that is out of date is on another
line. The report has the stack that PyPy itself gives there.
"""

import sys

import truth

SECONDS = 0.15
MODULUS = 2**521 - 1

stack = []


class Probe:
    """In place of an exponent, so that the hot line itself asks for the stack."""

    def __rpow__(self, _):
        frames = truth.stack_of(sys._getframe(1))
        stack[:] = frames[[name for name, _, _ in frames].index("main") + 1 :]
        return 0


def in_the_loop(exponent):
    total = 0
    for n in range(40):
        base = n + MODULUS
        power = base**exponent
        total += bool(power)
    return total


class Ledger:
    def straight(self, n, exponent):
        base = n + MODULUS
        power = base**exponent
        return bool(power)


def inlined(exponent):
    ledger, total = Ledger(), 0
    for n in range(40):
        total += n
        total += ledger.straight(n, exponent)
        total -= n
    return total


def another_loop(exponent):
    total = 0
    for n in range(4):
        total += n
        total += in_the_loop(exponent)
        total -= n
    return total


def powers(exponent):
    for n in range(40):
        base = n + MODULUS
        power = base**exponent
        yield power


def generator(exponent):
    total = 0
    for power in powers(exponent):
        total += bool(power)
    return total


def keyed(exponent):
    def key(n):
        n += 1
        n += in_the_loop(exponent)
        return -n

    numbers = range(4)
    least = min(numbers, key=key)
    return least + 1


def zigzag(exponent, depth=9):
    if not depth:
        return in_the_loop(exponent)
    if depth % 3:
        return zigzag(exponent, depth - 1) + 1
    return zigzag(exponent, depth - 1) + 2


def measured(shape):
    end = truth.thread_time() + SECONDS
    while truth.thread_time() < end:
        shape(40)


def main(names):
    for name in names:
        shape = globals()[name]
        end = truth.thread_time() + SECONDS
        while truth.thread_time() < end:
            shape(2)
        measured(shape)
        shape(Probe())
        truth.report(shape=name, hot_stack=stack)


main(sys.argv[1:])
