"""The daemon keeps each mapped file open, which must not come to hurt it."""

import shutil
import signal

from daemons import joined, profiles_in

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
    options = "--output-dir", "profiles", "-F", 499
    daemon = host.start("prlimit", "--nofile=200", host.brood, "daemon", *options)
    daemon.wait_for_sampling()
    host.introduce(DEBIAN)

    host.start(DEBIAN, "-c", LOAD_ALL).wait_for_line("ready")
    host.run(DEBIAN, "busy.py", 0.3)

    daemon.signal(signal.SIGTERM).finish()
    assert joined(profiles_in(host.folder / "profiles")).under("busy").samples
    [warning] = daemon.messages("warning")
    assert "some mapped files are not read: out of file descriptors" in warning
