"""calling_library.py LIBRARY: works in that build of libcrunch.c, once the test says so."""

import ctypes
import sys

import truth

library = ctypes.CDLL(sys.argv[1])


def crunch_in_library():
    truth.work(0.4, library.crunch)


truth.pause()
crunch_in_library()
