"""Stops a program at arbitrary moments, and compares brood's stack with that of eu-stack.

Stopping is a context switch, so sampling each of those gives brood the very same moments.
"""

import re
import signal
import time
from pathlib import Path

import pytest
from stacks import VENV_PYTHON, of, record_event

from harness import beds

STOPS = 10


def stop(process):
    process.signal(signal.SIGSTOP)
    while "T (stopped)" not in Path(f"/proc/{process.popen.pid}/status").read_text():
        assert process.status is None, process
        time.sleep(0.001)


def by_elfutils(host, process):
    """The file of each frame, root first."""
    command = [beds.require_command("eu-stack"), "--module", "-n0", "-p", process.pid]
    files = re.findall(r"^#\d+ .* - (.*)$", host.run(*command).stdout, re.MULTILINE)
    return tuple(Path(file).name.partition(":")[0].strip("[]") for file in reversed(files))


def by_brood(sample):
    return tuple(Path(f.library).name.strip("[]") for f in sample.frames if f.kind == "native")


@pytest.mark.parametrize("library", ["numpy", "sqlite3", "hashlib", "orjson"])
def test_the_same_frames(host, library):
    beds.require(VENV_PYTHON.exists(), "the test beds' Python packages")
    workload = host.start(
        VENV_PYTHON, "libraries.py", library, 600, env={"OPENBLAS_NUM_THREADS": "1"}
    ).wait_for_line("ready")
    options = ["--pids", workload.pid, "--interpreter-frames"]
    recording = record_event(host, "context-switches", 1, *options)

    theirs = []
    for _ in range(STOPS):
        time.sleep(0.01)
        stop(workload)
        theirs.append(by_elfutils(host, workload))
        workload.signal(signal.SIGCONT)
    stops = of(recording.stop(), workload).under("get_signal")

    assert min(map(len, theirs)) > 8
    assert set(theirs) == set(map(by_brood, stops.samples))
