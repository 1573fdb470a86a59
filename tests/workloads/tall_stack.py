"""tall_stack.py SECONDS: works below so many C frames that each sample is of the largest size."""

import sys

import truth


def descend(levels):
    if levels:
        list(map(descend, [levels - 1]))
    else:
        truth.work(float(sys.argv[1]))


descend(200)
