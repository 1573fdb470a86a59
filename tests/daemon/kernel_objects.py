"""The BPF objects of a running daemon."""

import ctypes
import json
import os
import re
import subprocess
from pathlib import Path

from harness import beds


def bpf_objects(daemon, kind):
    """The IDs of the programs, maps or links that it holds."""
    infos = Path(f"/proc/{daemon.process.popen.pid}/fdinfo").iterdir()
    text = subprocess.run(["cat", *infos], capture_output=True, text=True).stdout
    return set(map(int, re.findall(rf"^{kind}_id:\s+(\d+)", text, re.MULTILINE)))


def bpftool(*words, **options):
    command = [beds.require_command("bpftool"), "--json", *map(str, words)]
    return json.loads(subprocess.run(command, capture_output=True, check=True, **options).stdout)


def map_of(daemon, name):
    maps = (bpftool("map", "show", "id", id) for id in bpf_objects(daemon, "map"))
    [found] = [item for item in maps if item["name"] == name]
    return found


class HashMap:
    """One of its maps, which is filled here in place of starting thousands of processes."""

    def __init__(self, daemon, name):
        table = map_of(daemon, name)
        self.bpf = ctypes.CDLL("libbpf.so.1")
        self.fd = self.bpf.bpf_map_get_fd_by_id(table["id"])
        self.keys = [ctypes.byref(ctypes.c_uint64(key)) for key in range(table["max_entries"])]
        self.value = ctypes.create_string_buffer(table["bytes_value"])

    def fill(self):
        for key in self.keys:
            self.bpf.bpf_map_update_elem(self.fd, key, self.value, ctypes.c_uint64(0))

    def empty(self):
        for key in self.keys:
            self.bpf.bpf_map_delete_elem(self.fd, key)
        os.close(self.fd)
