"""A forked worker with a greenlet, which says how much memory is its own before and after."""

import os
import re

from greenlet import getcurrent, greenlet

import truth


def own_kib():
    with open("/proc/self/smaps_rollup") as totals:
        return int(re.search(r"Private_Dirty:\s+(\d+)", totals.read())[1])


def parks():
    getcurrent().parent.switch()


heap = b"x" * (64 << 20)
if os.fork():
    os.wait()
else:
    parked = greenlet(parks)
    parked.switch()
    before = own_kib()
    truth.pause()
    truth.report(copied_kib=own_kib() - before)
