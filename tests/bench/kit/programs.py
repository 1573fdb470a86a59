"""How long a process's BPF programs have run, by the kernel's own clock."""

import ctypes
import os
import re
from contextlib import contextmanager, suppress
from pathlib import Path

STATS_RUN_TIME = 0


@contextmanager
def timed():
    """The kernel times all programs for as long as this descriptor is open."""
    fd = ctypes.CDLL("libbpf.so.1").bpf_enable_stats(STATS_RUN_TIME)
    assert fd >= 0, os.strerror(-fd)
    try:
        yield
    finally:
        os.close(fd)


def run_seconds(pid):
    programs = {}
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            if found := re.search(r"prog_id:\s+(\d+)\nrun_time_ns:\s+(\d+)", path.read_text()):
                programs[found[1]] = int(found[2])
    return sum(programs.values()) / 1e9
