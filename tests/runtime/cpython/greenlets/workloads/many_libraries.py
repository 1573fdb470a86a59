"""greenlet's thread-local variables come after those of more libraries than brood tries."""

import ctypes
import shutil

import truth

for number in range(300):
    ctypes.CDLL(shutil.copy("local.so", f"./local-{number}.so"))

from greenlet import greenlet  # noqa: E402

greenlet(truth.pause).switch()
