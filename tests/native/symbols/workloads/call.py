"""usage: call.py LIBRARY [COMMAND]: calls the library's work(), and then runs a shell command."""

import ctypes
import os
import sys

work = ctypes.CDLL(os.path.abspath(sys.argv[1])).work
work(ctypes.c_double(0.15))
if len(sys.argv) > 2:
    assert os.system(sys.argv[2]) == 0
    work(ctypes.c_double(0.05))
os._exit(0)
