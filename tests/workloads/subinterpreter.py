"""Works in a second interpreter, and then again in the first, all on one thread."""

import os

import truth

try:
    import _interpreters as interpreters
except ImportError:
    import _xxsubinterpreters as interpreters

SOURCE = """
import sys
sys.path.insert(0, %r)
import truth

def inside():
    truth.work(0.15)

inside()
"""


def outside():
    truth.work(0.15)


second = interpreters.create()
failure = interpreters.run_string(second, SOURCE % os.getcwd())
assert not failure, failure
outside()
interpreters.destroy(second)
