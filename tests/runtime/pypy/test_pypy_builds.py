"""A build that is not what the walker expects gets no Python frames, and one warning."""

import re
import struct
import zlib

import pytest
from pypy_beds import DEBIAN, library_of, only

from harness.retake import statistical


def edit_listing(image, old, new):
    """Changes the list of types, which is only there for heap dumps."""
    for match in re.finditer(b"\x78\xda", image):
        start = match.start()
        [size] = struct.unpack_from("<Q", image, start - 8)
        if start % 8 == 0 and 10000 < size < 1000000:
            listing = zlib.decompress(image[start : start + size])
            assert old in listing
            # Its end matters to nobody, and leaves room for a change that packs less well.
            packed = zlib.compress(listing.replace(old, new)[:-2000], 9)
            image[start : start + size] = packed.ljust(size, b"\0")
            return
    raise LookupError("the list of types")


DAMAGE = {
    "lack vmprof's ids": (b"inst__vmprof_unique_id, ", b""),
    "list of code objects": (
        b"inst_co_filename, inst_co_firstlineno",
        b"inst_co_firstlineno, inst_co_filename",
    ),
}


@only(DEBIAN)
@pytest.mark.parametrize("reason", DAMAGE)
def test_native_frames_and_one_warning(host, pypy, reason):
    library = library_of(pypy)
    image = bytearray(library.read_bytes())
    edit_listing(image, *DAMAGE[reason])
    (host.folder / library.name).write_bytes(image)
    env = {"LD_LIBRARY_PATH": str(host.folder)}

    recording = host.record(hz=999)
    runs = [host.start(pypy, "-S", "waiting.py", 0.1, env=env) for _ in range(2)]
    for run in runs:
        run.wait_for_line("ready")
    listed = host.run(host.brood, "check").stdout
    for run in runs:
        run.tell().finish()
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert re.search(rf"PyPy 7\.\d+\.\d+\) will show native frames only: .*{reason}", warning)
    assert listed.count(reason) == 2
    assert profile.losses["python_unsupported"] > 0
    for run in runs:
        own = profile.labelled(pid=run.pid, process="waiting.py")
        assert not any(sample.python for sample in own.samples)
        assert any(library.name in frame.library for s in own.samples for frame in s.frames)
        with statistical:
            assert own.seconds >= 0.9 * run.reports[0]["seconds"]
