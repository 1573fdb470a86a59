"""Names from each place where a file can keep them. One recording covers every library."""

import json
import re
from itertools import pairwise

import pytest
from naming import CALL, SHARED, WORKLOADS, chain_in, host_with_workloads, in_own_mounts, names

from harness import beds

CHECK_INDEX = beds.BUILD / "native/symbols/check_index"
SPLIT = "objcopy --only-keep-debug $0 $0.debug; strip $0"
LINK = f"{SPLIT}; objcopy --add-gnu-debuglink=$0.debug $0"
BY_ID = "debug/.build-id/ab/cdef01.debug"
NO_ID = "-Wl,--build-id=none"

# For each library, the compiler's flags and then a script that is run on the result.
WITH_LINES = {
    "dwarf4": ("-gdwarf-4", ""),
    "dwarf5": ("-gdwarf-5", ""),
    "compressed": ("-g -gz", ""),
    "debuglink": ("-g", LINK),
    "debuglink_folder": ("-g", f"{LINK}; mkdir .debug; mv $0.debug .debug"),
    "debuglink_crc": (f"-g {NO_ID}", LINK),
    "build_id": ("-g -Wl,--build-id=0xabcdef01", f"{SPLIT}; install -D $0.debug {BY_ID}"),
    "dwz": ("-g", f"cp $0 twin; dwz -m shared.dwz $0 twin; {LINK}; test -s shared.dwz"),
    "replaced": ("-g", ""),
}
WITH_SYMBOLS = {
    "symtab": ("", ""),
    "minidebuginfo": (
        "",
        f"{SPLIT}; xz $0.debug; objcopy --add-section .gnu_debugdata=$0.debug.xz $0",
    ),
    "dwz_missing": ("-g", "cp $0 twin; dwz -m gone.dwz $0 twin; rm gone.dwz; mkfifo gone.dwz"),
}
STRIPPED = {
    "stripped": ("", "cp $0 $0.whole; strip $0"),
    "wrong_build_id": ("-g", f"cp $0 $0.whole; {LINK}; cp dwarf4.so $0.debug"),
    "wrong_crc": (f"-g {NO_ID}", f"cp $0 $0.whole; {LINK}; echo >> $0.debug"),
    "debuglink_fifo": ("-g", f"cp $0 $0.whole; {LINK}; rm $0.debug; mkfifo $0.debug"),
}

# The processes outlive the recording, since nothing leads to their mounts once they have ended.
IN_CONTAINER = in_own_mounts("mount --bind debug /usr/lib/debug")
STAY = "echo done; read _"
AFTERWARDS = {"replaced": f"mv successor.so replaced.so; {STAY}"}


@pytest.fixture(scope="module")
def host():
    with host_with_workloads() as host:
        yield host


@pytest.fixture(scope="module")
def profile(host):
    libraries = WITH_LINES | WITH_SYMBOLS | STRIPPED
    for name, (flags, script) in libraries.items():
        host.compile("library.c", f"{name}.so", *SHARED, *flags.split())
        host.run("sh", "-ec", script, f"{name}.so")
    host.compile("library.c", "brief.so", *SHARED, "-g")
    host.run("sh", "-ec", LINK, "brief.so")
    host.compile("library.c", "successor.so", *SHARED, "-g", "-Dhidden=successor")
    host.compile("library.c", "clang.so", "-shared", "-fPIC", "-g", compiler="clang")
    flags = ["-shared", "-fPIC", "-fno-builtin", "-w", "-Wl,-Bsymbolic"]
    host.compile("languages.cc", "languages.so", *flags, compiler="clang")

    recording = host.record()
    calls = [
        host.start(*IN_CONTAINER, *CALL, f"{name}.so", AFTERWARDS.get(name, STAY))
        for name in [*libraries, "clang", "languages"]
    ]
    host.run(*CALL, "brief.so")
    host.run("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=100000", env={"LC_ALL": "C"})
    for call in calls:
        call.wait_for_line("done")
    return recording.stop()


def line_of(comment):
    lines = (WORKLOADS / "library.c").read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if comment in line)


@pytest.mark.parametrize("name", [*WITH_LINES, "clang", "brief"])
def test_dwarf_gives_files_lines_and_inlined_functions(host, profile, name):
    source = str(host.folder / "library.c")
    assert [(frame.name, frame.file, frame.line) for frame in chain_in(profile, f"{name}.so")] == [
        ("work", source, line_of("the real call")),
        ("hidden", source, line_of("the inlined call")),
        ("inlined", source, line_of("the hot line")),
    ]


@pytest.mark.parametrize("name", WITH_SYMBOLS)
def test_symbol_tables_name_local_functions(profile, name):
    assert names(chain_in(profile, f"{name}.so")) == ["work", "hidden"]


@pytest.mark.parametrize("name", STRIPPED)
def test_a_function_without_a_symbol_is_its_start_and_not_its_neighbour(host, profile, name):
    symbols = host.run("nm", "--numeric-sort", f"{name}.so.whole").stdout
    start = int(re.search(r"T neighbour\n(\w+) t hidden", symbols)[1], 16)
    assert names(chain_in(profile, f"{name}.so")) == ["work", hex(start)]


def test_cxx_and_rust_are_demangled(profile):
    calls = profile.under("shop::newer").where(lambda sample: "labs@plt" not in sample.names)
    assert names(chain_in(calls, "languages.so")) == [
        "work",
        "shop::Cart<double>::total",
        "shop::Cart::older",
        "shop::newer",
    ]


def test_plt_entries_are_named_after_their_target(profile):
    stubs = {
        frame.name
        for sample in profile.under("shop::newer").samples
        for frame in sample.frames
        if frame.library.endswith("/languages.so") and "shop" not in frame.name
    }
    assert {"work", "labs@plt"} <= stubs <= {"work", "labs@plt", "clock@plt", "madvise@plt"}


def test_libc_functions_have_their_public_names(profile):
    calls = profile.labelled(process="dd").under("ksys_read")
    # From glibc 2.41 the system call is made further down, by functions that all such calls share.
    called = {
        callee.name
        for sample in calls.samples
        for caller, callee in pairwise(sample.frames)
        if caller.library.endswith("/dd") and "/libc." in callee.library
    }
    assert called - {"__libc_start_main"} == {"read"}


def test_only_the_unreadable_file_is_a_loss(profile):
    assert profile.losses["symbols"] == 1


def check_index(host, *command):
    result = host.run(*command)
    counts = json.loads(result.stdout)
    assert counts["different"] == 0, result.stderr
    return counts


@pytest.mark.usefixtures("profile")
@pytest.mark.parametrize("name", [*WITH_LINES, *WITH_SYMBOLS, *STRIPPED, "clang", "languages"])
def test_the_index_names_each_address_as_a_look_up_does(host, name):
    counts = check_index(host, *IN_CONTAINER, CHECK_INDEX, host.folder / f"{name}.so", 1)
    # Each profile is to count the loss of those lines.
    assert not counts["known" if name == "dwz_missing" else "unknown"]
    assert bool(counts["inlined"]) == (name in [*WITH_LINES, "clang"])


def test_an_index_that_is_cut_short_is_right_as_far_as_it_goes(host):
    [libc] = re.findall(r"=> (\S+/libc\.so\S*)", host.run("ldd", "/bin/sh").stdout)
    counts = check_index(host, CHECK_INDEX, libc, 41, 10_000)
    assert min(counts["known"], counts["unknown"]) > 1000
    assert 10_000 <= counts["bytes"] < 50_000
