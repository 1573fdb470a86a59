"""Libraries that load and run, but whose other parts are damaged or made to do harm."""

import contextlib
import lzma
import os
import random
import re
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import pytest
from naming import CALL, SHARED, chain_in, host_with_workloads, names

from harness import pprof
from harness.host import HZ
from harness.process import PATIENCE
from harness.retake import statistical

MIB = 1 << 20
SHF_COMPRESSED = 0x800
SECTION_HEADER = struct.Struct("<IIQQQQ")  # name, type, flags, address, offset, size


class Library:
    def __init__(self, path):
        self.path = path
        self.bytes = bytearray(path.read_bytes())

    def header(self, section):
        listing = subprocess.check_output(["readelf", "-SW", self.path], text=True)
        index = int(re.search(rf"\[ *(\d+)\] {re.escape(section)} ", listing)[1])
        at = struct.unpack_from("<Q", self.bytes, 0x28)[0] + 64 * index
        return at, SECTION_HEADER.unpack_from(self.bytes, at)

    def contents(self, section):
        *_, offset, size = self.header(section)[1]
        return self.bytes[offset : offset + size]

    def replace(self, section, contents, flags=0, size=None):
        """Points a section at new contents, which go at the file's end."""
        at, (name, type, *_) = self.header(section)
        self.bytes += bytes(-len(self.bytes) % 8)
        place = len(self.bytes), size or len(contents)
        SECTION_HEADER.pack_into(self.bytes, at, name, type, flags, 0, *place)
        self.bytes += contents
        self.path.write_bytes(self.bytes)


def cut(library):
    *_, offset, _ = library.header(".debug_info")[1]
    library.path.write_bytes(library.bytes[:offset])


def corrupt(library):
    for section in ".debug_info", ".debug_abbrev", ".debug_line":
        contents = library.contents(section)
        library.replace(section, contents[:12] + random.Random(1).randbytes(len(contents)))


def sparse(library):
    library.replace(".symtab", b"", size=24 << 32)
    with library.path.open("ab") as file:
        file.truncate(25 << 32)


def zlib_bomb(library):
    packer = zlib.compressobj()
    first, more = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    header = struct.pack("<IIQQ", 1, 0, 2048 * MIB, 1)
    library.replace(".debug_info", header + first + more * 2047, SHF_COMPRESSED)


def xz_bomb(library):
    Path(f"{library.path}.xz").write_bytes(lzma.compress(bytes(80 * MIB), preset=0))
    section = f".gnu_debugdata={library.path}.xz"
    subprocess.run(["objcopy", "--strip-all", "--add-section", section, library.path], check=True)


def line_bomb(library):
    """Each of these bytes is a row of the line table, which takes a hundred times as much."""
    program = library.contents(".debug_line")[4:] + b"\x20" * 30 * MIB
    library.replace(".debug_line", struct.pack("<I", len(program)) + program)


DAMAGE = {
    damage.__name__: damage for damage in (cut, corrupt, sparse, zlib_bomb, xz_bomb, line_bomb)
}


@pytest.fixture(scope="module")
def host():
    with host_with_workloads() as host:
        yield host


@pytest.fixture(scope="module")
def recording(host):
    for name in [*DAMAGE, "shrinking", "sound"]:
        library = Library(host.compile("library.c", f"{name}.so", *SHARED, "-g"))
        DAMAGE.get(name, id)(library)
    loaded_size = library.header(".debug_info")[1][4]

    recording = host.record()
    for name in [*DAMAGE, "sound"]:
        host.run(*CALL, f"{name}.so")
    host.run(*CALL, "shrinking.so", f"truncate --size={loaded_size} shrinking.so")
    recording.profile = recording.stop()
    return recording


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sound", "work hidden inlined"),
        ("corrupt", "work hidden"),
        ("zlib_bomb", "work hidden"),
        ("line_bomb", "work hidden"),
        ("sparse", "work hidden inlined"),
        ("xz_bomb", r"work 0x\w+"),
    ],
)
def test_what_is_sound_in_a_file_is_still_used(recording, name, expected):
    assert re.fullmatch(expected, " ".join(names(chain_in(recording.profile, f"{name}.so"))))


@pytest.mark.parametrize("name", ["cut", "shrinking"])
def test_a_file_that_lost_its_end_keeps_its_time_and_gets_no_wrong_names(recording, name):
    inside = recording.profile.where(
        lambda sample: sample.frames[-1].library.endswith(f"/{name}.so")
    )
    for sample in inside.samples:
        assert re.fullmatch(r"0x\w+|work|clock@plt", sample.names[-1]), sample
    with statistical:
        assert inside.seconds > 0.1


def test_each_failure_is_counted_and_explained(recording):
    warnings = [text for text in recording.brood.messages("warning") if ".so: no " in text]
    files = {Path(text.partition(":")[0]).stem for text in warnings}
    assert {"zlib_bomb", "xz_bomb", "line_bomb"} <= files <= {*DAMAGE, "shrinking"}
    assert recording.profile.losses["symbols"] == len(files)


def peak_memory(host, library):
    """brood's own, in MiB. With -d it writes the profile, and then waits for its command."""
    output = host.folder / f"{library}.pb.gz"
    command = [*CALL, library, f"until test -s {output}; do sleep 0.1; done; echo written; read _"]
    brood = host.start(host.brood, "record", "-F", HZ, "-d", "2", "-o", output, "--", *command)
    status = Path(f"/proc/{brood.wait_for_line('written').popen.pid}/status").read_text()
    brood.tell().finish()
    assert names(chain_in(pprof.read(output), library)) == ["work", "hidden"]
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def test_a_huge_symbol_table_never_enters_the_profilers_memory(host):
    host.compile("library.c", "small.so", *SHARED)
    huge = Library(host.compile("library.c", "huge.so", *SHARED))
    symbols = huge.contents(".symtab")
    huge.replace(".symtab", symbols + bytes(24 * 4 * MIB))
    assert peak_memory(host, "huge.so") < peak_memory(host, "small.so") + 20


def poll(find):
    """Until it finds something in /proc, where files vanish while they are read."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if found := find():
                return found
        time.sleep(0.002)
    raise AssertionError("it took too long")


def swollen_child(proc):
    for children in proc.glob("task/*/children"):
        for pid in children.read_text().split():
            if int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 > 100 * MIB:
                return int(pid)


@pytest.mark.usefixtures("recording")
def test_sampling_goes_on_while_a_library_is_read(host):
    options = ["-F", HZ, "--interval", "1", "--output-dir", "profiles"]
    brood = host.start(host.brood, "daemon", *options).wait_for_sampling()
    host.run(*CALL, "line_bomb.so")
    proc = Path(f"/proc/{brood.popen.pid}")
    reader = poll(lambda: swollen_child(proc))
    os.kill(reader, signal.SIGSTOP)

    # brood opens a file on hearing that it was mapped, so it must still be taking in events.
    call = host.run(*CALL, "sound.so")
    held = Path(f"/proc/{reader}/fd")  # which all helpers share
    poll(lambda: any(fd.readlink().name == "sound.so" for fd in held.iterdir()))
    os.kill(reader, signal.SIGCONT)
    brood.signal(signal.SIGTERM).finish()

    profiles = [pprof.read(path) for path in (host.folder / "profiles").glob("brood-*.pb.gz")]
    found = sum(profile.labelled(pid=call.pid).under("hidden").seconds for profile in profiles)
    with statistical:
        assert found == pytest.approx(0.15, rel=0.2)
