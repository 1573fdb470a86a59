"""calling_c.py LIBRARY: calls its `crunch` through cffi, often enough for the JIT to take over."""

import sys

import cffi

import truth

ffi = cffi.FFI()
ffi.cdef("void crunch(void);")
library = ffi.dlopen(sys.argv[1])


def call_c(times):
    for _ in range(times):
        library.crunch()


start = truth.thread_time()
call_c(1500)
truth.report(seconds=truth.thread_time() - start)
