"""Works in a child that was forked under __init__, as multiprocessing's children are.

From 3.13 a hidden frame lies above __init__. Its code is a constant, which a program that is not
position-independent has among its file's pages, and a child maps those only when it touches them.
So that every build behaves like that, the child moves that code into a file of its own.
"""

import ctypes
import mmap
import os
import sys

import truth

WORD = ctypes.sizeof(ctypes.c_void_p)
REFERENCE_TAGS = 3


def word_at(address):
    return ctypes.c_size_t.from_address(address)


def code_slot_above(frame):
    """After its header a frame object has its caller, then the frame: its code, and its caller."""
    own = word_at(id(frame) + object.__basicsize__ + WORD).value
    return word_at(word_at(own + WORD).value)


def leave_unmapped(slot):
    address = slot.value & ~REFERENCE_TAGS
    assert ctypes.cast(address, ctypes.py_object).value.co_filename == "__init__"
    file = os.open("constants", os.O_RDWR | os.O_CREAT)
    os.write(file, ctypes.string_at(address, 512).ljust(mmap.PAGESIZE, b"\0"))
    page = mmap.mmap(file, mmap.PAGESIZE, mmap.MAP_PRIVATE)
    slot.value += ctypes.addressof(ctypes.c_char.from_buffer(page)) - address
    return page


class Worker:
    def __init__(self, forks):
        if forks and os.fork() == 0:
            self.page = leave_unmapped(code_slot_above(sys._getframe()))
            truth.work(0.2)
            os._exit(0)


for turn in range(100):  # until the call has been specialised
    Worker(turn == 99)
sys.exit(os.wait()[1] != 0)
