"""waiting.py SECONDS [COMMAND...]: as busy.py, but once the test says so."""

import os
import sys

import truth


def after_waiting(seconds):
    truth.work(seconds)


truth.pause()
after_waiting(float(sys.argv[1]))
if sys.argv[2:]:
    os.execvp(sys.argv[2], sys.argv[2:])
