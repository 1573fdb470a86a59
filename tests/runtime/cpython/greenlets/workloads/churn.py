"""Greenlets of two colours that come and go in a forked child, each with new code."""

import os
import random

from greenlet import getcurrent, greenlet

import truth

SOURCE = """
def {0}_outer():
    {0}_inner()
    suspend()

def {0}_inner():
    suspend()
"""


def suspend():
    getcurrent().parent.switch()


def new_greenlet():
    colour, names = random.choice(["red", "blue"]), {"suspend": suspend}
    exec(SOURCE.format(colour), names)
    made = greenlet(names.pop(colour + "_outer"))
    made.name = colour
    return made


def step():
    at = random.randrange(len(greenlets))
    greenlets[at].switch()
    greenlets[at] = greenlets[at] or new_greenlet()


greenlets = [new_greenlet() for _ in range(50)]
if os.fork():
    os.wait()
else:
    truth.spin(0.7, step)
os._exit(0)
