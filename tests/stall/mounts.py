"""File systems that stop answering, and processes that depend on them."""

import signal
import time
from pathlib import Path

from harness import beds
from harness.interpreters import DEBIAN
from harness.retake import statistical

WORKLOADS = Path(__file__).parent / "workloads"
WORK = "work_as_victim"


class Mounts:
    """Each of `folders` shows what is in `files`. Start it first: it must be the first to end."""

    def __init__(self, host, *folders):
        beds.require(Path("/dev/fuse").exists(), "/dev/fuse", "run `modprobe fuse`")
        self.files = host.folder / "files"
        for folder in self.files, *folders:
            (host.folder / folder).mkdir()
        (self.files / "page").write_bytes(bytes(4096))
        self.server = host.start(DEBIAN, WORKLOADS / "mirror_fs.py", self.files, *folders)
        self.server.wait_for_line("ready")
        host.compile("libcrunch.c", self.files / "lib.so", "-shared", "-fPIC", "-g3")

    def _order(self, line):
        done = self.server.stdout.count("done")
        self.server.tell(line).wait_until(lambda: self.server.stdout.count("done") > done)

    def stall(self, what=""):
        self._order(f"stall {what}")

    def answer(self):
        self._order("answer")

    def wait_for_request(self):
        self.server.wait_for_line("held")


def prepare(host, *steps, python=DEBIAN):
    """A process that has all that it needs, and starts to work when it is told."""
    victim = host.start(python, WORKLOADS / "victim.py", *steps, env={"PYTHONPATH": host.folder})
    return victim.wait_for_line("ready")


def set_off(victim):
    return victim.tell().wait_for_line("working")


def terminate(brood):
    """Also waits until nothing holds its output."""
    start = time.monotonic()
    brood.signal(signal.SIGTERM).finish()
    with statistical:
        assert time.monotonic() - start < 5


def helpers_of(brood):
    """The folders in /proc of its living children, with their names."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            name, _, rest = (folder / "stat").read_text(errors="replace").rpartition(") ")
        except OSError:
            continue
        state, parent, *_ = rest.split()
        if int(parent) == brood.popen.pid and state != "Z":
            found[folder] = name.partition("(")[2]
    return found
