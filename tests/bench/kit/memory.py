"""The memory that processes hold, with each page counted once however often it is mapped."""

import mmap
import os
import re
from array import array
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# In an entry of /proc/PID/pagemap.
PRESENT, OF_A_FILE, FRAME = 1 << 63, 1 << 61, (1 << 55) - 1

MAPPING = re.compile(r"^(\w+)-(\w+) (.*)\n(?:\w+:.*\n)*?Rss: +(\d+)", re.MULTILINE)


class Footprint(NamedTuple):
    """In MB."""

    anonymous: float
    files: float  # resident, even if other processes share them
    kernel: float  # BPF maps and programs, and perf's buffers

    @property
    def total(self):
        return sum(self)


def mappings(pid):
    for start, end, what, resident in MAPPING.findall(Path(f"/proc/{pid}/smaps").read_text()):
        yield int(start, 16), int(end, 16), what, int(resident)


def resident_pages(pid):
    """Yields (frame, whether it is a file's), except for what `kernel_objects` counts."""
    with open(f"/proc/{pid}/pagemap", "rb") as pagemap:
        for start, end, what, resident in mappings(pid):
            if resident and "anon_inode:" not in what:
                first, count = start // mmap.PAGESIZE, (end - start) // mmap.PAGESIZE
                entries = array("Q", os.pread(pagemap.fileno(), 8 * count, 8 * first))
                yield from ((e & FRAME, bool(e & OF_A_FILE)) for e in entries if e & PRESENT)


def kernel_objects(pid):
    """Yields (name, bytes). From Linux 6.4 a map's `memlock` is its real use, not a bound."""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            if found := re.search(r"memlock:\s+(\d+)\n((?:map|prog)_id:.*)", path.read_text()):
                yield found[2], int(found[1])
    for start, end, what, _ in mappings(pid):
        if what.endswith("[perf_event]"):
            yield f"perf buffer at {start}", end - start


def footprint(pids):
    pages, objects = {}, {}
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            pages.update(resident_pages(pid))
            objects.update(kernel_objects(pid))
    of_files = sum(pages.values())
    sizes = (len(pages) - of_files) * mmap.PAGESIZE, of_files * mmap.PAGESIZE, sum(objects.values())
    return Footprint(*(size / 1e6 for size in sizes))


def rough_megabytes(pids):
    """The sum of the resident sets: quick, for watching memory grow."""
    pages = 0
    for pid in pids:
        with suppress(FileNotFoundError, ProcessLookupError):
            pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * mmap.PAGESIZE / 1e6
