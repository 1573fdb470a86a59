"""Always runs a function named after the time, `at_MILLISECONDS`: a sample tells when it was."""

import time

import truth


def now():
    return time.monotonic_ns() // 1_000_000


truth.say("ready")
while True:
    start = now()
    exec(f"def at_{start}():\n    while now() == {start}: pass\nat_{start}()")
