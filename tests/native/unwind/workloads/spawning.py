"""Starts a program in each of the ways in which the child borrows its parent's memory."""

import ctypes
import os
import subprocess

import truth

# The child's time before its exec goes to searching these.
os.environ["PATH"] = ":".join(["/nowhere"] * 300 + [os.environ["PATH"]])
libc = ctypes.CDLL(None)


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
    for way in through_ctypes, posix_spawn, failing, system, spawned_subprocess, vforked_subprocess:
        if way is not posix_spawn or hasattr(os, "posix_spawnp"):
            for _ in range(12):
                way()
    truth.report()


main()
