#!/usr/bin/env python3
"""What wall time costs for idle threads at 19 Hz: brood's CPU time over the time passed."""

import sys
import time
from pathlib import Path

from harness.host import Host
from harness.interpreters import DEBIAN

SECONDS = 10
GOAL = 0.01  # for 1,000 threads

IDLE = """
import sys, threading, truth
never = threading.Event()
for _ in range(int(sys.argv[1])):
    threading.Thread(target=never.wait, daemon=True).start()
truth.pause()
"""


def cpu_seconds(pid):
    """Of a process and its children."""
    seconds = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        seconds += int((task / "schedstat").read_text().split()[0]) / 1e9
        seconds += sum(map(cpu_seconds, (task / "children").read_text().split()))
    return seconds


def cost(threads):
    with Host() as host:
        idle = host.start(DEBIAN, "-c", IDLE, threads).wait_for_line("ready")
        recording = host.record("--mode", "wall", "-p", idle.pid, hz=19, mixed=True)
        time.sleep(3)  # for each stack and name to be read once
        before = cpu_seconds(recording.brood.popen.pid)
        time.sleep(SECONDS)
        used = cpu_seconds(recording.brood.popen.pid) - before
        assert len(recording.stop().label_values("tid")) == threads + 1
    return used / SECONDS


costs = {threads: cost(threads) for threads in (0, 1000, 10000)}
for threads, share in costs.items():
    print(f"{threads:6} idle threads: {share:6.2%} of a core")
sys.exit(0 if costs[1000] < GOAL else f"1,000 threads should cost under {GOAL:.0%}")
