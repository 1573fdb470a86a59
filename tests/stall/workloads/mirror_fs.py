"""usage: mirror_fs.py FOLDER MOUNT...: FUSE file systems that show FOLDER, read-only.

Lines on standard input control them. After `stall` they take requests and answer none, as sshfs
does without its network; after `stall reads`, that goes for READ alone. `answer` catches up.
It ends with its input, or after five minutes, and that frees all who wait for it.
With OWNER set to a user's ID they refuse all others, root too, as that user's own mounts would.
"""

import ctypes
import errno
import os
import select
import signal
import struct
import sys
from contextlib import suppress

# From <linux/fuse.h>.
LOOKUP, FORGET, GETATTR, OPEN, READ, RELEASE, FLUSH, INIT = 1, 2, 3, 14, 15, 18, 25, 26
INTERRUPT, BATCH_FORGET = 36, 42
IN_HEADER = struct.Struct("<IIQQIIII")
FOPEN_KEEP_CACHE = 2
MS_RDONLY = 1

paths = [None, os.fsencode(sys.argv[1])]  # by node; the root is 1


def attributes(node):
    status = os.stat(paths[node])
    times = [int(status.st_mtime)] * 3 + [0] * 3
    return struct.pack("<6Q10I", node, status.st_size, 0, *times, status.st_mode, 1, *[0] * 5)


def result(opcode, node, body):
    """Names and attributes are valid for no time at all, so each use of one is a request."""
    if opcode == INIT:
        return struct.pack("<IIIIHHI", 7, 31, 0, 0, 12, 9, 4096) + bytes(40)
    if opcode == LOOKUP:
        path = os.path.join(paths[node], body.rstrip(b"\0"))
        if path not in paths:
            paths.append(path)
        return struct.pack("<4Q2I", paths.index(path), *[0] * 5) + attributes(paths.index(path))
    if opcode == GETATTR:
        return bytes(16) + attributes(node)
    if opcode == OPEN:
        return struct.pack("<QII", 0, FOPEN_KEEP_CACHE, 0)
    if opcode == READ:
        _, offset, size = struct.unpack_from("<QQI", body)
        with open(paths[node], "rb") as file:
            return os.pread(file.fileno(), size, offset)
    if opcode in (RELEASE, FLUSH):
        return b""
    raise OSError(errno.ENOSYS, "")


def answer(device, request):
    _, opcode, unique, node, *_ = IN_HEADER.unpack_from(request)
    try:
        error, data = 0, result(opcode, node, request[IN_HEADER.size :])
    except OSError as failure:
        error, data = failure.errno, b""
    with suppress(FileNotFoundError):  # its sender has gone
        os.write(device, struct.pack("<IiQ", 16 + len(data), -error, unique) + data)


def mount(folder):
    device = os.open("/dev/fuse", os.O_RDWR | os.O_NONBLOCK)
    owner = int(os.environ.get("OWNER", "0"))
    options = b"fd=%d,rootmode=40000,user_id=%d,group_id=%d" % (device, owner, owner)
    options += b"" if owner else b",allow_other"
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.mount(b"mirror", os.fsencode(folder), b"fuse", MS_RDONLY, options) != 0:
        raise OSError(ctypes.get_errno(), f"can't mount {folder}")
    return device


def serve(devices):
    mode, held = "answer", []
    while True:
        ready = select.select([0, *devices], [], [])[0][0]
        if ready == 0:
            if not (mode := os.read(0, 100).decode().strip()):
                return
            while held and mode == "answer":
                answer(*held.pop(0))
            print("done", flush=True)
            continue
        with suppress(BlockingIOError):
            request = os.read(ready, 1 << 16)
            opcode = IN_HEADER.unpack_from(request)[1]
            if opcode in (FORGET, BATCH_FORGET, INTERRUPT):
                continue
            if mode == "stall" or (mode == "stall reads" and opcode == READ):
                held.append((ready, request))
                print("held", flush=True)
            else:
                answer(ready, request)


signal.alarm(300)
mounted = [mount(folder) for folder in sys.argv[2:]]
print("ready", flush=True)
serve(mounted)
