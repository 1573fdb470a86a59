"""Builds that differ from the known ones are read right, or get native frames and a warning."""

import re
import struct
import zlib
from contextlib import suppress

import pytest
from pypy_beds import ANY, NEWEST, change_library, ledger_by_function, only

from harness.retake import statistical

DYNSYM, DYNSTR, TBSS = (11, 2), (3, 2), (8, 0x403)  # a section's type and flags


def edit_listing(image, old, new):
    """Changes the list of types, which is only there for heap dumps."""
    for match in re.finditer(b"\x78\xda", image):
        start = match.start()
        [size] = struct.unpack_from("<Q", image, start - 8)
        if start % 8 or not 10000 < size < 1000000:
            continue
        with suppress(zlib.error):
            listing = zlib.decompress(image[start : start + size])
            assert old in listing
            # Its end matters to nobody, and leaves room for a change that packs less well.
            packed = zlib.compress(listing.replace(old, new)[:-2000], 9)
            image[start : start + size] = packed.ljust(size, b"\0")
            return
    raise LookupError("the list of types")


def section_header(image, kind):
    first, size, count = struct.unpack_from("<Q10x2H", image, 40)
    headers = range(first, first + size * count, size)
    [header] = [at for at in headers if struct.unpack_from("<IQ", image, at + 4) == kind]
    return header


def misplace_function(image, name):
    """Has the symbol of a function that is never called lead to the file's first bytes."""
    start, size = struct.unpack_from("<2Q", image, section_header(image, DYNSYM) + 24)
    [names] = struct.unpack_from("<Q", image, section_header(image, DYNSTR) + 24)
    [symbol] = [
        at
        for at in range(start, start + size, 24)
        if image.startswith(name + b"\0", names + struct.unpack_from("<I", image, at)[0])
    ]
    struct.pack_into("<Q", image, symbol + 8, 64)


def add_a_thread_local(image):
    """As far as the section's header tells, which the loader doesn't read."""
    image[section_header(image, TBSS) + 32] += 8


HARMLESS = {
    "a further thread-local variable": (add_a_thread_local,),
    "vmprof's code is not found": (misplace_function, b"vmprof_enter_signal"),
}


@only(NEWEST, since=ANY)
@pytest.mark.parametrize("change", HARMLESS)
def test_either_way_to_a_threads_stack_is_enough(host, pypy, change):
    change_library(host, pypy, *HARMLESS[change])
    workload = host.start(pypy, "-S", "waiting.py", 0.15).wait_for_line("ready")
    recording = host.record("-p", workload.pid)
    reports = workload.tell().finish().reports

    ledger_by_function(recording.finish(), reports).assert_share_found(0.9)


DAMAGE = {
    "lack vmprof's ids": (edit_listing, b"inst__vmprof_unique_id, ", b""),
    "list of code objects": (
        edit_listing,
        b"inst_co_filename, inst_co_firstlineno",
        b"inst_co_firstlineno, inst_co_filename",
    ),
    "GIL was not found": (misplace_function, b"rpython_startup_code"),
}


@only(NEWEST, since=ANY)
@pytest.mark.parametrize("reason", DAMAGE)
def test_native_frames_and_one_warning(host, pypy, reason):
    change_library(host, pypy, *DAMAGE[reason])
    recording = host.record(hz=999)
    runs = [host.start(pypy, "-S", "waiting.py", 0.1) for _ in range(2)]
    for run in runs:
        run.wait_for_line("ready")
    listed = host.run(host.brood, "check").stdout
    for run in runs:
        run.tell().finish()
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert re.search(rf"PyPy \d+\.\d+\.\d+\) will show native frames only: .*{reason}", warning)
    assert listed.count(reason) == 2
    assert profile.losses["python_unsupported"] > 0
    for run in runs:
        own = profile.labelled(pid=run.pid, process="waiting.py")
        assert not any(sample.python for sample in own.samples)
        assert any("libpypy" in frame.library for s in own.samples for frame in s.frames)
        with statistical:
            assert own.seconds >= 0.9 * run.reports[0]["seconds"]


@only(NEWEST, since=ANY)
def test_unknown_frame_objects_cost_only_the_lines(host, pypy):
    change_library(host, pypy, edit_listing, b"inst_debugdata, inst_f_backref", b"inst_f_backref")
    workload = host.start(pypy, "-S", "waiting.py", 0.1).wait_for_line("ready")
    recording = host.record("-p", workload.pid)
    reports = workload.tell().finish().reports
    profile = recording.finish()

    [warning] = recording.brood.messages("warning")
    assert "will show no lines: its frames" in warning
    assert not any(frame.line for sample in profile.samples for frame in sample.python)
    ledger_by_function(profile, reports).assert_share_found(0.9)
