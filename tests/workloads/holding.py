"""Takes memory in the ways that its arguments name, and reports how much each way has kept."""

import ctypes
import os
import sys
import threading

import truth

MIB = 1 << 20
SIZE = 48 * MIB
READ_AND_WRITE = 3
MAP_SHARED, MAP_PRIVATE, MAP_ANONYMOUS, MAP_POPULATE = 1, 2, 0x20, 0x8000
MREMAP_THERE = 3
MADV_DONTNEED = 4
MADV_HUGEPAGE = 14

libc = ctypes.CDLL(None)
libc.malloc.restype = libc.mmap.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]
libc.free.argtypes = [ctypes.c_void_p]
libc.madvise.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
libc.memchr.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t]
libc.mmap.argtypes = [ctypes.c_size_t] * 2 + [ctypes.c_int] * 3 + [ctypes.c_long]
libc.mremap.argtypes = [ctypes.c_size_t] * 3 + [ctypes.c_int, ctypes.c_size_t]
kept = []
places = []


def mapped(flags=MAP_PRIVATE, size=SIZE):
    return libc.mmap(0, size, READ_AND_WRITE, flags | MAP_ANONYMOUS, -1, 0)


def resident():
    with open("/proc/self/statm") as statm:
        _, pages, shared = map(int, statm.read().split()[:3])
    return (pages - shared) * os.sysconf("SC_PAGESIZE")


def large_array():
    kept.append(bytearray(b"x") * SIZE)
    return SIZE


def native_leak():
    for _ in range(SIZE // (4 * MIB)):
        ctypes.memset(libc.malloc(4 * MIB), 1, 4 * MIB)
    return SIZE


def growing_bytearray():
    data, piece = bytearray(), b"x" * 65536
    while len(data) < SIZE:
        data += piece
    kept.append(data)
    return SIZE


def moved():
    """The first time, it fills a mapping. Each time, that moves and grows a little."""
    if not places:
        places.append((ctypes.memset(mapped(), 1, SIZE), SIZE))
    old, size = places.pop()
    new = mapped(size=size + 4 * MIB) + MIB // 16
    libc.mremap(old, size, size + 2 * MIB, MREMAP_THERE, new)
    places.append((new, size + 2 * MIB))
    ctypes.memset(new + size, 1, 2 * MIB)
    return SIZE


def for_tenant():
    import contextvars

    def serve():
        contextvars.ContextVar("tenant").set("acme")
        kept.append(bytearray(b"x") * SIZE)

    contextvars.copy_context().run(serve)
    return SIZE


def huge_pages():
    start = mapped()
    libc.madvise(start, SIZE, MADV_HUGEPAGE)
    ctypes.memset(start, 1, SIZE)
    return SIZE


def filled_by_kernel():
    start = mapped()
    with open("/dev/zero", "rb", 0) as zeros:
        return libc.read(zeros.fileno(), ctypes.c_void_p(start), ctypes.c_size_t(SIZE))


def small_objects():
    before, chain = resident(), None
    for number in range(SIZE // 400):
        chain = [chain, b"%300d" % number]
    kept.append(chain)
    return resident() - before


def small_blocks():
    for _ in range(SIZE // 16384):
        ctypes.memset(libc.malloc(16384), 1, 16384)
    return SIZE


def in_thread():
    thread = threading.Thread(target=small_blocks, name="filler")
    thread.start()
    thread.join()
    return SIZE


def freed():
    bytearray(b"x") * SIZE
    return 0


def given_back():
    start = mapped()
    ctypes.memset(start, 1, SIZE)
    libc.madvise(start, SIZE, MADV_DONTNEED)
    return 0


def trimmed():
    blocks = [libc.malloc(16384) for _ in range(SIZE // 16384)]
    for block in blocks:
        ctypes.memset(block, 1, 16384)
    for block in blocks:
        libc.free(block)
    libc.malloc_trim(0)
    return 0


def only_read():
    libc.memchr(mapped(), 1, SIZE)
    return 0


def shared():
    ctypes.memset(mapped(MAP_SHARED), 1, SIZE)
    return 0


def populated():
    """No fault tells of this."""
    mapped(MAP_PRIVATE | MAP_POPULATE)
    return 0


def release():
    del kept[:]
    return 0


def copied():
    """After `large_array` and `fork`."""
    ctypes.memset((ctypes.c_char * SIZE).from_buffer(kept[0]), 2, SIZE)
    return SIZE


def hog():
    while True:
        kept.append(bytearray(b"x") * (4 * MIB))


def hog_in_thread():
    threads = [threading.Thread(target=sys.stdin.read), threading.Thread(target=hog, name="greedy")]
    for thread in threads:
        thread.start()
    thread.join()


def main(ways):
    held = {}
    for index, way in enumerate(ways):
        if way == "fork":
            if os.fork():
                os.wait()
                break
            held = {}
        elif way == "exec":
            os.execv(sys.executable, [sys.executable, "-S", sys.argv[0]] + ways[index + 1 :])
        elif way == "pause":
            truth.pause()
        else:
            held[way] = globals()[way]()
    truth.report(held=held, resident=resident())
    os._exit(0)


main(sys.argv[1:])
