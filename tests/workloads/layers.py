"""layers.py SECONDS: works that long in each of Python, a native library and the kernel."""

import os
import sys
import zlib

import truth

NOISE = os.urandom(1 << 16)


def in_python(seconds):
    truth.work(seconds)


def in_a_library(seconds):
    truth.work(seconds, lambda: zlib.compress(NOISE))


def in_the_kernel(seconds):
    """From glibc 2.41, os.urandom() can stay in the vDSO."""
    truth.work(seconds, lambda: os.getrandom(1 << 16))


for layer in (in_python, in_a_library, in_the_kernel):
    layer(float(sys.argv[1]))
