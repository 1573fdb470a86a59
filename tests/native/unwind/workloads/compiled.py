"""For Nuitka: compiled functions, which call the interpreter and a library, and are called back."""

import threading
import time
import zlib

import truth

DATA = bytes(1 << 20)


def checksums():
    start = time.thread_time()
    while time.thread_time() - start < 0.2:
        zlib.crc32(DATA)
    return time.thread_time() - start


def direct():
    truth.report(scene="direct", seconds=checksums())


def called_back():
    seconds = []
    truth.spin(1e-9, lambda: seconds.append(checksums()))
    truth.report(scene="called_back", seconds=sum(seconds))


def in_a_thread():
    truth.report(scene="in_a_thread", seconds=checksums())


truth.pause()
direct()
called_back()
threading.Thread(target=in_a_thread).start()
