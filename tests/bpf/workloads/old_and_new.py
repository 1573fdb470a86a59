"""A native thread and the oldest Python threads work, behind a crowd of idle ones. Runs on 2.7."""

import ctypes
import os
import sys
import threading

import truth

threading.stack_size(128 << 10)
go, never = threading.Event(), threading.Event()


def start(function):
    thread = threading.Thread(target=function)
    thread.daemon = True
    thread.start()
    return thread


def oldest():
    go.wait()
    truth.work(0.3)


def idle():
    never.wait()


@ctypes.CFUNCTYPE(None)
def called_back():
    for _ in range(100):
        start(idle)
    truth.work(0.3)


first = start(oldest)
for _ in range(int(sys.argv[1])):
    start(idle)
truth.pause()
go.set()
first.join()
truth.work(0.3)
ctypes.CDLL(os.path.abspath("libcaller.so")).spin_and_call_in_thread(called_back)
os._exit(0)
