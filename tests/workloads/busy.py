"""busy.py SECONDS [COMMAND...]: works, and then becomes COMMAND if there is one."""

import os
import sys

import truth


def busy(seconds):
    truth.work(seconds)


busy(float(sys.argv[1]))
if sys.argv[2:]:
    os.execvp(sys.argv[2], sys.argv[2:])
