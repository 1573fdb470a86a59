"""usage: victim.py STEP[=PATH]...: takes the steps, and then works until its input ends.

The steps are the functions below. Those that return a function do the rest once the test says so.
"""

import ctypes
import gc
import mmap
import os
import select
import sys
import threading
import time

import truth

CLONE_NEWNS, MS_BIND, MAP_FIXED = 0x20000, 0x1000, 0x10
SYS_FUTEX, FUTEX_WAKE_OP_PRIVATE = 202, 133

libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
pieces = []  # of native code, to call in turn
kept = []


def library(path):
    pieces.append(ctypes.CDLL(path).crunch)


def generated(_):
    # push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
    code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    code.write(bytes.fromhex("55 4889e5 48ffcf 75fb 5d c3"))
    address = ctypes.addressof(ctypes.c_char.from_buffer(code))
    count_down = ctypes.CFUNCTYPE(None, ctypes.c_long)(address)
    with open(f"files/perf-{os.getpid()}.map", "w") as perf_map:
        perf_map.write(f"{address:x} b count_down\n")
    kept.append(code)
    pieces.append(lambda: count_down(200_000))


def bind_for_itself(source, target):
    assert libc.unshare(CLONE_NEWNS) == 0
    assert libc.mount(os.fsencode(source), os.fsencode(target), None, MS_BIND, None) == 0


def tmp(path):
    bind_for_itself(path, "/tmp")


def cover(path):
    """Puts the files themselves in place of their mirror, which it then has no part in."""
    assert libc.unshare(CLONE_NEWNS) == 0
    assert libc.umount(os.fsencode(path)) == 0
    bind_for_itself("files", path)


def root(path):
    os.chdir(path)
    os.chroot(".")


def map_unread_page(path, address=None):
    flags = mmap.MAP_PRIVATE | (MAP_FIXED if address else 0)
    fd = os.open(path, os.O_RDONLY)
    rights = mmap.PROT_READ | mmap.PROT_WRITE
    start = libc.mmap(ctypes.c_void_p(address), 4096, rights, flags, fd, ctypes.c_long(0))
    os.close(fd)
    return start


def thread_name(path):
    """Moves its name to where a page of that file is mapped."""
    gc.disable()
    page, name = mmap.mmap(-1, 4096, flags=mmap.MAP_PRIVATE), "never read"
    address = ctypes.addressof(ctypes.c_char.from_buffer(page))
    ctypes.memmove(address, id(name), sys.getsizeof(name))
    threading.current_thread()._name = ctypes.cast(address, ctypes.py_object).value
    kept.append(page)
    map_unread_page(path, address)


def mmap_lock(path):
    """One thread holds the lock in a fault, and another waits to write, which bars all readers.

    Most faults drop the lock while they wait, but not that of a futex.
    """
    word = ctypes.c_void_p(map_unread_page(path))
    turns = {
        threading.Event(): lambda: libc.syscall(
            SYS_FUTEX, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word, 0
        ),
        threading.Event(): lambda: libc.munmap(word, 4096),
    }
    for turn, call in turns.items():
        threading.Thread(target=lambda t=turn, c=call: t.wait() and c(), daemon=True).start()

    def jam():
        for turn in turns:
            turn.set()
            time.sleep(0.1)

    return jam


def idle(_):
    return lambda: (truth.say("working"), os.read(0, 1))


def work_as_victim():
    for piece in pieces or [truth.count]:
        piece()


later = []
for step in sys.argv[1:]:
    name, _, path = step.partition("=")
    later.append(globals()[name](path))
work_as_victim()  # so that it needs no more pages
truth.pause()
for rest in filter(None, later):
    rest()
truth.say("working")
while not select.select([0], [], [], 0)[0]:
    truth.spin(0.01, work_as_victim)
os._exit(0)
