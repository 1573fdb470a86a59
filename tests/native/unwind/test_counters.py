"""Sampling on a counter rather than on time."""

import ctypes
import os
import struct

import pytest
from stacks import WORKLOADS, of, record_event

from harness import interpreters

SYS_PERF_EVENT_OPEN = 298
PERIOD = 20


def test_page_faults_point_at_the_line_that_allocates(host):
    source = (WORKLOADS / "allocating.py").read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if text.endswith("# allocates"))
    recording = record_event(host, "page-faults", PERIOD)
    host.introduce(interpreters.DEBIAN)
    workload = host.run(interpreters.DEBIAN, "allocating.py")
    profile = of(recording.stop(), workload)
    there = profile.where(lambda s: s.python and str(s.python[-1]) == f"main:{line}")

    assert profile.sample_types == [("samples", "count"), ("page-faults", "count")]
    assert profile.period == PERIOD
    assert there.count * PERIOD == pytest.approx(workload.reports[0]["pages"], rel=0.03), profile
    assert there.seconds * 1e9 == pytest.approx(there.count * PERIOD)
    assert profile.under("spin").count * PERIOD < 200


def can_sample_instructions():
    hardware, size, instructions, period = 0, 64, 1, 1_000_000
    attributes = struct.pack("IIQQ40x", hardware, size, instructions, period)
    fd = ctypes.CDLL(None).syscall(SYS_PERF_EVENT_OPEN, attributes, 0, -1, -1, 0)
    if fd >= 0:
        os.close(fd)
    return fd >= 0


def test_a_hardware_counter_works_or_is_said_to_be_missing(host):
    command = [host.brood, "record", "--event", "instructions", "-d", "100ms", "-o", "out.pb.gz"]
    present = can_sample_instructions()
    brood = host.run(*command, status=0 if present else 1)

    assert (host.folder / "out.pb.gz").exists() == present
    if not present:
        (message,) = brood.messages("error")
        assert "instructions" in message
        assert "counter" in message
