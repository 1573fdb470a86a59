"""CPU time that reports itself. Also a WSGI application."""

import ctypes
import time

import truth

REQUEST_SECONDS = 0.02


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        truth.count()


def work(seconds):
    start, used = time.monotonic_ns(), time.thread_time()
    burn(seconds)
    truth.report(seconds=time.thread_time() - used, start=start, end=time.monotonic_ns())


def work_in_native_thread(library, seconds):
    """The thread runs a C function `burn`, and never any Python."""
    start, used = time.monotonic_ns(), time.process_time()
    tid = library.burn_in_thread(ctypes.c_double(seconds))
    used = time.process_time() - used
    truth.report(seconds=used, start=start, end=time.monotonic_ns(), thread=tid)


def application(_, start_response):
    work(REQUEST_SECONDS)
    start_response("200 OK", [])
    return [b"done"]
