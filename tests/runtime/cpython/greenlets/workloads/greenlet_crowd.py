"""So many greenlets, each so many frames deep."""

import sys

from greenlet import getcurrent, greenlet

import truth


def recurses(depth):
    return recurses(depth - 1) if depth > 1 else getcurrent().parent.switch()


sys.setrecursionlimit(10_000)
greenlets = [greenlet(recurses) for _ in range(int(sys.argv[1]))]
for each in greenlets:
    each.switch(int(sys.argv[2]))
truth.pause()
