"""Python is recognised in whatever form it comes, and never guessed at."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import beds, interpreters
from harness.host import AS_NOBODY, NOBODY
from harness.interpreters import DEBIAN, DEBIAN_NAME, LIBPYTHON
from harness.ledger import Ledger
from harness.retake import statistical

EMBEDDING = [f"-I/usr/include/{DEBIAN_NAME}", f"-l{DEBIAN_NAME}"]
LINKED_IN = [EMBEDDING[0], "-no-pie", f"-l:lib{DEBIAN_NAME}.a", "-lexpat", "-lz", "-lm"]
LINKED_IN += [interpreters.LINK_ANYWAY]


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
    debug_library = LIBPYTHON.replace(".so", "d.so")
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
        own = profile.labelled(pid=run.pid, process="busy.py")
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
    return ["env", f"PYTHONHOME={bed}/usr", *loader, program]


def stripped(host):
    return [host.compile("embedded.c", "python3", *LINKED_IN, "-s")]


def stripped_and_old(host):
    """It has no section that gives it away."""
    home = interpreters.named("3.7").path.parent.parent
    flags = [f"-I{home}/include/python3.7m", home / "lib/libpython3.7m.nolto.a", "-lm", "-s"]
    flags += ["-fno-lto", "-DPy_BytesMain=_Py_UnixMain", "-Wno-implicit-function-declaration"]
    return ["env", f"PYTHONHOME={home}", host.compile("embedded.c", "python3", *flags)]


def on_own_mount(host, folder):
    """Shows the folder as `own`, to nobody alone."""
    beds.require(Path("/dev/fuse").exists(), "/dev/fuse", "run `modprobe fuse`")
    (host.folder / "own").mkdir()
    server = [DEBIAN, beds.TESTS / "stall/workloads/mirror_fs.py", folder, "own"]
    host.start(*server, env={"OWNER": str(NOBODY)}).wait_for_line("ready")
    return [*AS_NOBODY, "env"]


def pypy_that_cannot_be_opened(host):
    pypy = beds.require_command("pypy3")
    [folder] = re.findall(r"=> (\S+)/libpypy", host.run("ldd", pypy).stdout)
    return [*on_own_mount(host, folder), f"LD_LIBRARY_PATH={host.folder}/own", pypy]


@interpreters.only("3.9")
def test_a_cpython_that_cannot_be_opened_is_read_from_memory(host, python):
    home = [f"{name}={value}" for name, value in environment_of(python).items()]
    command = [*on_own_mount(host, python.path.parent), *home, "own/python", "waiting.py", 0.2]
    recording = host.record()
    run = host.start(*command).wait_for_line("ready")
    listing = host.run(host.brood, "check").stdout
    run.tell().finish()
    ledger = Ledger(recording.stop(), run.reports)

    assert re.search(rf"^ *{run.pid} +waiting\.py +CPython {python} +ok$", listing, re.MULTILINE)
    assert ledger.profile.losses["native_file"] > 0
    ledger.assert_each_within(0.05)


def beta(host):
    python = interpreters.named("3.12")
    image = bytearray(python.path.read_bytes())
    image[offset_of_symbol(host, python, "Py_Version")] = 0xB1
    return as_command(host, python, image)


UNREADABLE = {
    thirty_two_bits: (r"CPython 3\.11\.\d+", "it is a 32-bit build"),
    stripped: ("CPython", "its symbols have been stripped"),
    stripped_and_old: ("CPython", "its symbols have been stripped"),
    pypy_that_cannot_be_opened: ("Python", "its file can't be opened"),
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
    loading = own.where(lambda sample: any("ld-linux" in f.library for f in sample.frames))
    running = own.count - loading.count - own.under("do_exit").count
    with statistical:
        assert 0.95 * running <= profile.losses["python_unsupported"] <= 1.05 * own.count


def test_graalpy_is_known_by_its_launcher(host):
    """Like the real one, this has the path of the library that it would load."""
    source = """
        #include <stdio.h>
        #include "spin.h"
        int main(void) {
            puts("../lib/libpythonvm.so");
            puts("ready");
            fflush(stdout);
            spin(0.05);
            return getchar() == 0;
        }
    """
    (host.folder / "launcher.c").write_text(source)
    recording = host.record()
    run = host.start(host.compile("launcher.c", "python3")).wait_for_line("ready")
    listing = host.run(host.brood, "check").stdout
    run.tell().finish()
    profile = recording.stop()

    reason = "this implementation is not supported"
    [warning] = recording.brood.messages("warning")
    assert warning.endswith(f"(GraalPy) will show native frames only: {reason}")
    assert re.search(rf"^ *{run.pid} .* GraalPy +{reason}$", listing, re.MULTILINE)
    assert profile.losses["python_unsupported"] > 0
