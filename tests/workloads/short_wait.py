"""short_wait.py SECONDS STEP=MS...: steps in turn, of lengths that vary by 30% at random."""

import random
import sys
import time

import truth


def work(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def cache(seconds):
    time.sleep(seconds)


def database(seconds):
    time.sleep(seconds)


steps = [argument.split("=") for argument in sys.argv[2:]]
steps = [(globals()[name], float(ms) / 1000) for name, ms in steps]
spent = {step.__name__: 0 for step, _ in steps}

end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    for step, seconds in steps:
        length = seconds * random.uniform(0.7, 1.3)
        start = time.monotonic()
        step(length)
        spent[step.__name__] += time.monotonic() - start
truth.report(spent=spent)
