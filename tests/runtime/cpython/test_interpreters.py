"""Python is recognised in whatever form it comes, and never guessed at."""

import re
import shutil
import sys

import pytest

from harness import beds, interpreters
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.retake import statistical

LIBPYTHON = "/usr/lib/x86_64-linux-gnu/libpython3.11.so.1.0"
EMBEDDING = ["-I/usr/include/python3.11", "-lpython3.11"]
LINKED_IN = [EMBEDDING[0], "-no-pie", "-l:libpython3.11.a", "-lexpat", "-lz", "-lm"]


def environment_of(python):
    """What a copy of the interpreter needs to find its own libraries."""
    home = python.path.parent.parent
    return {"PYTHONHOME": str(home), "LD_LIBRARY_PATH": str(home / "lib")}


def test_processes_older_than_brood(host):
    workloads = [host.start(python, "waiting.py", 0.15) for python in interpreters.present()]
    for workload in workloads:
        workload.wait_for_line("ready")
    recording = host.record()
    for workload in workloads:
        workload.tell().finish()
    profile = recording.stop()

    for workload in workloads:
        Ledger(profile, workload.reports).assert_each_within(0.05)


def test_embedded_under_another_name(host):
    program = host.compile("embedded.c", "accounts", *EMBEDDING)

    host.ledger(program, "settled.py").assert_each_within(0.05)


@pytest.mark.parametrize("keys_taken", [0, 5, 40])
def test_loaded_by_dlopen(host, keys_taken):
    program = host.compile("loader.c", "loader")

    host.ledger(program, LIBPYTHON, keys_taken, "settled.py").assert_each_within(0.05)


def test_one_program_that_loads_different_pythons(host):
    program = host.compile("loader.c", "loader")
    interpreters.DEBUG.require()
    debug_library = LIBPYTHON.replace("3.11", "3.11d")
    recording = host.record()
    runs = [host.run(program, lib, 0, "settled.py") for lib in (LIBPYTHON, debug_library)]
    profile = recording.stop()

    for run in runs:
        Ledger(profile, run.reports).assert_each_within(0.05)


def test_frozen_by_pyinstaller(host):
    host.run(sys.executable, "-m", "PyInstaller", "--onefile", "settled.py", env={"HOME": "."})

    host.ledger(host.folder / "dist/settled").assert_each_within(0.05)


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
@pytest.mark.parametrize("part", ["program", "library"])
def test_interpreter_gone_from_under_its_process(host, part, fate):
    if part == "program":
        program = file = shutil.copy(DEBIAN, host.folder / "python")
    else:
        file = shutil.copy(LIBPYTHON, host.folder)
        program = host.compile("embedded.c", "accounts", *EMBEDDING, f"-Wl,-rpath,{host.folder}")
    workload = host.start(program, "waiting.py", 0.25).wait_for_line("ready")
    assert str(file) in host.run("cat", f"/proc/{workload.pid}/maps").stdout

    host.run("rm", file)
    if fate == "replaced":
        shutil.copy(interpreters.DEBUG.require(), file)
    recording = host.record()
    workload.tell().finish()

    Ledger(recording.stop(), workload.reports).assert_each_within(0.05)


def test_interpreter_upgraded_between_two_processes(host):
    path = host.folder / "python"
    recording = host.record()
    runs = []
    for python in interpreters.named("3.9"), interpreters.named("3.13"):
        shutil.copy(python, path)  # in place, so that even the inode stays
        runs.append(host.run(path, "settled.py", env=environment_of(python)))
    profile = recording.stop()

    for run in runs:
        Ledger(profile, run.reports).assert_each_within(0.05)


def offset_of_symbol(host, path, name):
    symbols = host.run("readelf", "--wide", "--dyn-syms", path).stdout
    address = int(re.search(rf"^ *\d+: (\w+) .* {name}$", symbols, re.MULTILINE)[1], 16)
    segments = host.run("readelf", "--wide", "--segments", path).stdout
    for fields in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", segments):
        offset, start, size = (int(field, 16) for field in fields)
        if start <= address < start + size:
            return address - start + offset
    raise LookupError(name)


def as_command(host, python, image):
    """Runs an edited copy of the interpreter."""
    path = host.folder / "python3"
    path.write_bytes(image)
    path.chmod(0o755)
    return ["env", *(f"{name}={value}" for name, value in environment_of(python).items()), path]


@pytest.fixture
def python_from_the_future(host):
    """A 3.13 that says it is 3.99, in Py_Version and in the offsets that it publishes."""
    python = interpreters.named("3.13")
    image = bytearray(python.path.read_bytes())
    after_cookie = offset_of_symbol(host, python, "_PyRuntime") + len("xdebugpy")
    for offset in offset_of_symbol(host, python, "Py_Version"), after_cookie:
        assert image[offset + 2 : offset + 4] == bytes([13, 3])
        image[offset + 2] = 99

    return as_command(host, python, image)


def test_unknown_version_gets_one_warning_and_no_guesses(host, python_from_the_future):
    recording = host.record(hz=1999)
    runs = [host.run(*python_from_the_future, "busy.py", 0.25) for _ in range(2)]
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert "3.99" in warning
    assert profile.losses["python_unsupported"] > 0
    for run in runs:
        own = profile.labelled(pid=run.pid)
        assert {frame.name for sample in own.samples for frame in sample.python} <= {"[unknown]"}
        assert any(frame.kind == "native" for sample in own.samples for frame in sample.frames)
        with statistical:
            assert own.seconds >= 0.95 * run.reports[0]["seconds"]


def test_check_lists_each_python_and_why_one_cannot_be_read(host, python_from_the_future):
    readable = {python: host.start(python, "waiting.py", 0) for python in interpreters.present()}
    unreadable = host.start(*python_from_the_future, "waiting.py", 0)
    not_python = host.start("cat")
    for process in [*readable.values(), unreadable]:
        process.wait_for_line("ready")

    output = host.run(host.brood, "check").stdout
    rows = {int(row[1]): row[0] for row in re.finditer(r"^ *(\d+) .*", output, re.MULTILINE)}

    assert not_python.pid not in rows
    for python, process in readable.items():
        assert re.search(r"waiting\.py .*\b{}\.{}.* ok$".format(*python.version), rows[process.pid])
    assert "3.99" in rows[unreadable.pid]
    assert not rows[unreadable.pid].endswith(" ok")


def thirty_two_bits(host):
    bed = beds.BEDS / "i386"
    program, libraries = bed / "usr/bin/python3.11", bed / "lib/i386-linux-gnu"
    beds.require(program.exists(), "a 32-bit Python")
    loader = [libraries / "ld-linux.so.2", "--library-path", libraries]
    return ["env", "PYTHONHOME=/usr", *loader, program]


def stripped(host):
    return [host.compile("embedded.c", "python3", *LINKED_IN, "-s")]


def beta(host):
    python = interpreters.named("3.12")
    image = bytearray(python.path.read_bytes())
    image[offset_of_symbol(host, python, "Py_Version")] = 0xB1
    return as_command(host, python, image)


UNREADABLE = {
    thirty_two_bits: (r"CPython 3\.11\.\d+", "it is a 32-bit build"),
    stripped: ("CPython", "its symbols have been stripped"),
    beta: (r"CPython 3\.12\.\d+", "it is an alpha or beta release"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_unreadable_python_gets_one_warning_and_a_line_in_check(host, kind):
    command, (name, reason) = [*kind(host), "-S", "waiting.py", 0.1], UNREADABLE[kind]
    older = host.start(*command).wait_for_line("ready")
    recording = host.record(hz=999)
    newer = host.start(*command).wait_for_line("ready")
    listing = host.run(host.brood, "check").stdout
    runs = [run.tell().finish() for run in (older, newer)]
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert re.search(rf"\({name}\) will show \w+ frames only: {reason}$", warning)
    for run in runs:
        assert re.search(rf"^ *{run.pid} +waiting\.py +{name} +{reason}$", listing, re.MULTILINE)
    own = profile.labelled(process="waiting.py")
    assert own.label_values("pid") == {run.pid for run in runs}
    assert not any(sample.python for sample in own.samples)
    with statistical:
        assert profile.losses["python_unsupported"] == pytest.approx(own.count, rel=0.05)
