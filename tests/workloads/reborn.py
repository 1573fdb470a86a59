"""Execs itself, so that its PID, its name and the kernel's name for its thread stay the same."""

import os
import sys
import threading

import truth


def second_life():
    threading.current_thread().name = "reborn"
    truth.spin(0.02)


if sys.argv[1:]:
    second_life()
    truth.pause()
else:
    truth.spin(0.02)
    os.execv(sys.executable, [sys.executable, __file__, "again"])
