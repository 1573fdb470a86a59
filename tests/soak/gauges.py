"""What a running daemon holds, read from outside it."""

import ctypes
import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from harness import beds

MEMORY = "resident memory, KiB"
HEAP = "of that, heap and stacks"
MAP_MEMORY = "BPF maps' memory, KiB"
DESCRIPTORS = "descriptors"
THREADS = "threads"
HELPERS = "helper processes"
HELD_FILES = "descriptors of the helper with most"

# How far each figure may wander.
NOISE = {MAP_MEMORY: 256, DESCRIPTORS: 128, THREADS: 2, HELPERS: 4, HELD_FILES: 128}


def bpf_maps(pid):
    """As bpftool describes them."""
    ids = set()
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):  # closed since the listing
            ids.update(map(int, re.findall(r"^map_id:\s+(\d+)", info.read_text(), re.MULTILINE)))
    show = [beds.require_command("bpftool"), "--json", "map", "show", "id"]
    return [json.loads(subprocess.check_output([*show, str(id)])) for id in sorted(ids)]


def descendants(proc):
    """Yields how many descriptors each has."""
    with suppress(FileNotFoundError, ProcessLookupError):  # it has ended
        for thread in (proc / "task").iterdir():
            for pid in (thread / "children").read_text().split():
                yield len(os.listdir(f"/proc/{pid}/fd"))
                yield from descendants(Path(f"/proc/{pid}"))


def fill(map):
    return f"in the map {map['name']}"


def noise_of(map):
    """A map that evicts once it is full is meant to collect some stale entries."""
    evicts = map["type"].startswith("lru") or map["name"] == "hints"
    return max(128, map["max_entries"] // 20 if evicts else 0)


class Gauges:
    def __init__(self, pid):
        self.proc = Path(f"/proc/{pid}")
        self.libbpf = ctypes.CDLL("libbpf.so.1")
        self.maps = bpf_maps(pid)
        self.tables = [map for map in self.maps if "hash" in map["type"]]  # others have no fill
        self.noise = NOISE | {fill(map): noise_of(map) for map in self.tables}
        assert self.tables, "the daemon has no BPF tables"

    def count_keys(self, fd, size):
        """A set, since the walk starts over when the key in hand is deleted."""
        keys, key, previous = set(), ctypes.create_string_buffer(size), None
        while self.libbpf.bpf_map_get_next_key(fd, previous, key) == 0:
            keys.add(previous := key.raw)
        return len(keys)

    def read(self):
        status = dict(re.findall(r"(\w+):\s+(\d+)", (self.proc / "status").read_text()))
        helpers = [*descendants(self.proc)]
        reading = {
            MEMORY: int(status["VmRSS"]),
            HEAP: int(status["RssAnon"]),
            MAP_MEMORY: 0,
            DESCRIPTORS: len(os.listdir(self.proc / "fd")),
            THREADS: int(status["Threads"]),
            HELPERS: len(helpers),
            HELD_FILES: max(helpers, default=0),
        }
        for map in self.maps:
            with open(self.libbpf.bpf_map_get_fd_by_id(map["id"]), "rb", buffering=0) as handle:
                info = Path(f"/proc/self/fdinfo/{handle.fileno()}").read_text()
                reading[MAP_MEMORY] += int(re.search(r"memlock:\s+(\d+)", info)[1]) // 1024
                if map in self.tables:
                    reading[fill(map)] = self.count_keys(handle.fileno(), map["bytes_key"])
        return reading
