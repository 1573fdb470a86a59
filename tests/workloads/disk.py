"""disk.py BYTES: writes that much at a time, and says how long it waited for the disk."""

import os
import sys
import tempfile
import time

import truth


def unblocked_time():
    with open("/proc/thread-self/schedstat") as statistics:
        return truth.thread_time() + int(statistics.read().split()[1]) / 1e9


def write_through(fd, data):
    start, unblocked = time.monotonic(), unblocked_time()
    while time.monotonic() - start < 1:
        os.pwrite(fd, data, 0)
        os.fdatasync(fd)
    return time.monotonic() - start - (unblocked_time() - unblocked)


with tempfile.TemporaryFile(dir="/var/tmp") as file:
    truth.report(waited=write_through(file.fileno(), bytes(int(sys.argv[1]))))
