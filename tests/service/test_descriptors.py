"""The daemon keeps each mapped file open, which must not come to hurt it."""

import shutil

from daemons import Daemon, joined

from harness.interpreters import DEBIAN

LOAD_ALL = """
import ctypes, glob, truth
libraries = [ctypes.CDLL(path) for path in glob.glob("./copy-*.so")]
truth.pause()
"""


def test_more_mapped_files_than_descriptors(host):
    library = host.compile("libcrunch.c", "libcrunch.so", "-shared", "-fPIC")
    for number in range(200):
        shutil.copy(library, host.folder / f"copy-{number}.so")
    daemon = Daemon(host)
    host.introduce(DEBIAN)
    host.run("prlimit", "--nofile=200", "--pid", daemon.process.pid)

    host.start(DEBIAN, "-c", LOAD_ALL).wait_for_line("ready")
    host.run(DEBIAN, "busy.py", 0.3)

    assert joined(daemon.stop()).under("busy").samples
    assert all("out of file descriptors" in text for text in daemon.process.messages("warning"))
