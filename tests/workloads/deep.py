"""deep.py DEPTH...: works with a stack of exactly that many frames, down to `truth.spin`."""

import functools
import sys

import truth

# <module>, the last call of descend, work and spin. The step is C, and so adds no frame.
OTHER_FRAMES = 4
step = functools.partial(pow, 7, 20000)


def descend(levels):
    if levels == 0:
        return truth.work(0.1, step)
    if levels % 3:
        return descend(levels - 1)
    return descend(levels - 1)


sys.setrecursionlimit(10000)
for depth in sys.argv[1:]:
    descend(int(depth) - OTHER_FRAMES)
