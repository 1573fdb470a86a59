"""Keeps its thread's name in a page that userfaultfd never delivers."""

import ctypes
import fcntl
import gc
import mmap
import os
import select
import struct
import sys
import threading

import truth

SYS_USERFAULTFD = 323
UFFDIO_API, UFFDIO_REGISTER = 0xC018AA3F, 0xC020AA00
UFFD_API, MODE_MISSING = 0xAA, 1

gc.disable()
page = mmap.mmap(-1, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
address = ctypes.addressof(ctypes.c_char.from_buffer(page))
name = "never read"
ctypes.memmove(address, id(name), sys.getsizeof(name))

faults = ctypes.CDLL(None).syscall(SYS_USERFAULTFD, os.O_NONBLOCK)
fcntl.ioctl(faults, UFFDIO_API, struct.pack("3Q", UFFD_API, 0, 0))
fcntl.ioctl(faults, UFFDIO_REGISTER, struct.pack("4Q", address, mmap.PAGESIZE, MODE_MISSING, 0))
threading.current_thread()._name = ctypes.cast(address, ctypes.py_object).value
page.madvise(mmap.MADV_DONTNEED)

truth.pause()
while not select.select([faults], [], [], 0)[0]:
    truth.spin(0.005)
truth.say("a reader is stuck")
sys.stdin.readline()
os._exit(0)
