"""Forks a worker, which shares a large heap with it and touches none of that."""

import gc
import os

import truth

gc.disable()
NUMBERS = [number + 0.5 for number in range(500_000)]

if os.fork():
    os.wait()
else:
    truth.report()
    truth.pause()
    os._exit(0)
