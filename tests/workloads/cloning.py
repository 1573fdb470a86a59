"""cloning.py CGROUP: starts a child right inside that cgroup, as systemd and crun do."""

import ctypes
import os
import signal
import sys

import truth

SYS_CLONE3 = 435
CLONE_INTO_CGROUP = 1 << 33


def child():
    truth.work(0.2)


cgroup = os.open(sys.argv[1], os.O_RDONLY)
arguments = (ctypes.c_uint64 * 11)(CLONE_INTO_CGROUP, 0, 0, 0, signal.SIGCHLD, *[0] * 5, cgroup)
pid = ctypes.PyDLL(None).syscall(SYS_CLONE3, arguments, ctypes.sizeof(arguments))
assert pid >= 0
if pid:
    truth.spin(0.2)
    os.waitpid(pid, 0)
else:
    child()
