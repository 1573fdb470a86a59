"""Computes, sleeps, and computes something else, beside a pool that has no work."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import truth

PASSWORD = "not-for-the-page"


def load():
    truth.spin(0.3)


def wait():
    time.sleep(0.9)
    # A shorter one.
    time.sleep(0.3)
    return "never sampled"


def never_called():
    return "not-for-the-page"


def save():
    truth.spin(0.3, lambda: json.dumps(list(range(5000))))


with ThreadPoolExecutor(1) as pool:
    pool.submit(int).result()
    truth.pause()
    for act in load, wait, save:
        start = time.time()
        act()
        truth.report(act=act.__name__, start=start, end=time.time())
    truth.say("done")
    truth.pause()
