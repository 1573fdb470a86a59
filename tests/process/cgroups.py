"""Cgroups of the test's own, below one folder in each of this machine's hierarchies."""

import errno
import secrets
import time
from contextlib import contextmanager
from pathlib import Path

from harness import beds
from harness.process import PATIENCE


def mounts(kind):
    lines = map(str.split, Path("/proc/self/mounts").read_text().splitlines())
    return [Path(path) for _, path, type, options, *_ in lines if type == kind and "rw" in options]


def main_hierarchy():
    """That in which systemd would keep its units."""
    found = mounts("cgroup2") or [path for path in mounts("cgroup") if path.name == "systemd"]
    beds.require(found, "a cgroup hierarchy that can be written", "run on a host, as root")
    return found[0]


def remove(folder):
    """A cgroup stays busy for a moment after its last process has been killed."""
    deadline = time.monotonic() + PATIENCE
    for child in filter(Path.is_dir, folder.iterdir()):
        remove(child)
    while folder.exists():
        try:
            folder.rmdir()
        except OSError as error:
            if error.errno != errno.EBUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


class Cgroups:
    def __init__(self):
        self.top = f"/brood-test-{secrets.token_hex(4)}"

    def make(self, path, hierarchy=None):
        folder = (hierarchy or main_hierarchy()) / self.top[1:] / path
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def enter(self, path):
        """The start of a command that runs in that cgroup."""
        return ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', self.make(path)]


@contextmanager
def own_cgroups():
    cgroups = Cgroups()
    try:
        yield cgroups
    finally:
        for hierarchy in mounts("cgroup") + mounts("cgroup2"):
            if (folder := hierarchy / cgroups.top[1:]).exists():
                remove(folder)
