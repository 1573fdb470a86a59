"""burners.py WAY SECONDS: waits for a line, spends that much CPU time in that way, and says so."""

import ctypes
import os
import subprocess
import sys

import timed
import truth

LIFE = 0.02  # of a short-lived worker


def by_fork(seconds):
    for _ in range(round(seconds / LIFE)):
        if os.fork() == 0:
            timed.work(LIFE)
            os._exit(0)
        os.wait()


def by_exec(seconds):
    for _ in range(round(seconds / LIFE)):
        subprocess.run(
            [sys.executable, "-S", "-c", f"import timed; timed.work({LIFE})"], check=True
        )


def natively(seconds):
    timed.work_in_native_thread(library, seconds)


WAYS = {"itself": timed.work, "fork": by_fork, "exec": by_exec, "native": natively}

library = ctypes.CDLL("./libburn.so") if sys.argv[1] == "native" else None
truth.pause()
WAYS[sys.argv[1]](float(sys.argv[2]))
truth.pause()
