"""Most of the time to the first sample is the verifier's, and it counts its own work."""

import platform
import re
import subprocess
from pathlib import Path

import pytest
from daemons import Daemon
from kernel_objects import bpftool

RELEASE = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))

# A sixth above what they take, and well below what they would with contexts on the stack.
MOST_INSTRUCTIONS = {"sample_cpu": 26_000, "sample_waiting": 33_000}


def verified_instructions(daemon):
    infos = Path(f"/proc/{daemon.process.popen.pid}/fdinfo").iterdir()
    text = subprocess.run(["cat", *infos], capture_output=True, text=True).stdout
    pairs = re.findall(r"prog_tag:.*?prog_id:\s+(\d+).*?verified_insns:\s+(\d+)", text, re.DOTALL)
    return {bpftool("prog", "show", "id", id).get("name"): int(count) for id, count in pairs}


@pytest.mark.skipif(RELEASE < (7, 3), reason="an older verifier checks no function apart")
def test_the_walkers_are_checked_about_once(host):
    counts = verified_instructions(Daemon(host, mode="wall"))

    for name, most in MOST_INSTRUCTIONS.items():
        assert counts[name] < most, counts
