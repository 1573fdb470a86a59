"""Starts a program in each of the ways in which the child borrows its parent's memory."""

import os
import subprocess

import truth

try:
    import ctypes

    libc = ctypes.CDLL(None)
except ImportError:
    libc = None

# The child's time before its exec goes to searching these.
os.environ["PATH"] = ":".join(["/nowhere"] * 300 + [os.environ["PATH"]])


def through_ctypes():
    pid = ctypes.c_int()
    arguments = (ctypes.c_char_p * 2)(b"true")
    assert libc.posix_spawnp(ctypes.byref(pid), b"true", None, None, arguments, None) == 0
    os.wait()


def posix_spawn():
    os.waitpid(os.posix_spawnp("true", ["true"], {}), 0)


def failing():
    assert libc.posix_spawnp(None, b"absent", None, None, (ctypes.c_char_p * 1)(), None) != 0


def system():
    os.system("")


def spawned_subprocess():
    subprocess.call(["/bin/true"], close_fds=False)


def vforked_subprocess():
    subprocess.call(["true"])


def main():
    ways = [system, spawned_subprocess, vforked_subprocess]
    ways += [through_ctypes, failing] if libc else []
    ways += [posix_spawn] if hasattr(os, "posix_spawnp") else []
    for way in ways * 8:
        way()
    truth.report()


main()
