"""`record --mode memory`, against the workload's own count and against tracemalloc."""

import os
import signal
import sys

import pytest
from cgroups import own_cgroups
from kernel_objects import bpf_objects, bpftool

from harness import beds, interpreters
from harness.host import Host
from harness.interpreters import DEBIAN
from harness.matrix import interpreters_wanted
from harness.resident import (
    MIB,
    SIZE,
    STRAY,
    TO_THE_LIMIT,
    assert_holds,
    assert_killed_as_hog,
    kernels_figure,
    limited,
    lines_of,
    record_memory,
    size_of,
)
from harness.retake import statistical

LONG = bool(os.environ.get("MEMORY_LONG"))
all_pythons = interpreters.where(lambda python: python is not interpreters.MUSL)  # it lacks ctypes
some_pythons = all_pythons if LONG else interpreters.only("debian", "2.7", "3.14t")

NO_DELAY = {"MIMALLOC_PURGE_DELAY": "0"}  # or it keeps what is freed for the next line
GONE = ["freed", "given_back", "only_read", "shared"]
OWN = ["large_array", "native_leak", "growing_bytearray", "huge_pages", "filled_by_kernel"]
WAYS = [*OWN, "trimmed", "small_objects", "in_thread", "populated"]


@pytest.fixture(scope="module")
def ways(request):
    """From an interpreter to its report and its part of the profile, and those of its child."""
    runs = {}
    with Host() as host:
        recording = record_memory(host)
        for python in interpreters_wanted(request):
            host.introduce(python)
            runs[python] = host.run(
                python, "-S", "holding.py", *GONE, *WAYS, "fork", "copied", env=NO_DELAY
            )
        profile = recording.stop()
    return lambda python: [
        (report, profile.labelled(pid=report["pid"])) for report in runs[python].reports[::-1]
    ]


@some_pythons
def test_each_line_has_what_it_kept_and_nothing_that_it_freed(ways, python):
    (report, profile), _ = ways(python)
    held = report["held"]
    held["small_blocks"] = held.pop("in_thread")

    assert set(held) > set(GONE)
    assert_holds(profile, held)


@some_pythons
def test_the_total_is_the_kernels_and_what_no_fault_brought_is_unknown(ways, python):
    (report, profile), _ = ways(python)
    unknown = profile.where(lambda sample: sample.names == ("[unknown]",))

    assert size_of(profile) == pytest.approx(report["resident"], rel=0.02), profile
    assert unknown.label_values("memory") == {None}
    with statistical:
        assert size_of(unknown) == pytest.approx(SIZE, rel=0.2), profile


@some_pythons
def test_a_child_has_what_it_copied_and_inherits_the_rest(ways, python):
    _, (report, profile) = ways(python)

    assert_holds(profile, {"copied": SIZE} | dict.fromkeys(WAYS, 0))
    with statistical:
        inherited = size_of(profile.under("[inherited]"))
        assert inherited == pytest.approx(report["resident"] - SIZE, rel=0.05), profile


@some_pythons
def test_pages_that_an_allocator_shares_out_are_pooled(ways, python):
    (_, profile), _ = ways(python)
    kinds = dict.fromkeys(["native_leak", "huge_pages", "filled_by_kernel"], "own")
    kinds["large_array"] = "pooled" if python.free_threaded else "own"
    kinds["small_objects"] = kinds["small_blocks"] = "pooled"

    for way, kind in kinds.items():
        found = profile.under(way)
        with statistical:
            assert size_of(found.labelled(memory=kind)) > 0.85 * size_of(found), way


@interpreters.only("debian")
def test_native_frames_and_threads(ways, python):
    (_, profile), _ = ways(python)
    leak = profile.under("native_leak")
    in_libc = leak.where(lambda sample: "libc.so" in sample.frames[-1].library)

    assert profile.sample_types[-1] == ("inuse_space", "bytes")
    assert profile.under("small_blocks").label_values("tid").isdisjoint(leak.label_values("tid"))
    with statistical:
        assert size_of(in_libc.under("ffi_call")) > 0.9 * SIZE, leak


def test_the_living_are_as_at_the_end_and_the_ended_as_at_their_peak(host):
    hold = [DEBIAN, "-S", "holding.py"]
    early = host.start(*hold, "huge_pages", "pause", "native_leak", "pause").wait_for_line("ready")
    idle = host.start(*hold, "large_array", "pause").wait_for_line("ready")
    recording = record_memory(host, "--context-var=tenant")
    idle.close()
    early.tell().wait_until(lambda: early.stdout.count("ready") == 2)
    rise_and_fall = ["large_array", "for_tenant", "release", "huge_pages"]
    living = host.start(*hold, *rise_and_fall, "pause").wait_for_line("ready")
    ended = host.run(*hold, *rise_and_fall)
    execed = host.run(*hold, "large_array", "native_leak", "exec", "huge_pages")
    killed = host.start(*hold, "large_array", "pause").wait_for_line("ready")
    killed.close()
    profile = recording.stop()

    def holds(process, **held):
        assert_holds(profile.labelled(pid=process.pid), held)

    holds(early, huge_pages=0, native_leak=SIZE)
    holds(living, large_array=0, for_tenant=0, huge_pages=SIZE)
    holds(ended, large_array=SIZE, for_tenant=SIZE, huge_pages=0)
    holds(execed, large_array=0, native_leak=0, huge_pages=SIZE)
    holds(killed, large_array=SIZE)
    assert size_of(profile.labelled(pid=idle.pid).under("[before brood]")) > SIZE
    assert not profile.under("[killed]").samples, "that was not for lack of memory"
    assert not recording.brood.messages("warning")
    assert profile.under("large_array").label_values("tenant") == {None}
    with statistical:
        assert size_of(profile.labelled(tenant="acme")) == pytest.approx(SIZE, abs=STRAY)
        assert size_of(profile.labelled(pid=early.pid, thread="MainThread")) > 0.9 * SIZE
        before = profile.labelled(pid=early.pid).under("[before brood]")
        assert size_of(before) == pytest.approx(SIZE + 5 * MIB, abs=5 * MIB), profile
        assert size_of(profile) == pytest.approx(kernels_figure(profile), rel=0.03)


def test_a_pandas_pipeline_agrees_with_tracemalloc(host):
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}
    traced = host.start(sys.executable, "pipeline.py", "traced", env=one_thread)
    workload = host.start(sys.executable, "pipeline.py", env=one_thread).wait_for_line("ready")
    recording = record_memory(host, "-p", workload.pid)
    workload.tell().wait_for_line("done")
    found = {frame.line: size for frame, size in lines_of(recording.stop(), "pipeline.py").items()}
    true = {int(line): size for line, size in traced.finish().reports[0]["lines"].items()}
    agreement = sum(
        min(size / sum(true.values()), found.get(line, 0) / sum(found.values()))
        for line, size in true.items()
    )
    print(f"agreement {agreement:.1%}", sorted(true.items()), sorted(found.items()), sep="\n")

    with statistical:
        assert agreement >= 0.85


@beds.long_form(LONG)
@all_pythons
def test_an_oom_kill_on_each_interpreter(host, python):
    limit = 256 * MIB
    with own_cgroups() as cgroups:
        recording = record_memory(host)
        host.introduce(python)
        victim = host.run(
            *limited(cgroups, limit), python, "-S", "holding.py", *TO_THE_LIMIT, status=-9
        )
        profile = recording.stop().labelled(pid=victim.pid)

    assert_killed_as_hog(profile, recording.brood.stderr, limit)


@beds.long_form(LONG)
def test_touches_that_find_the_ring_buffer_full_are_counted_and_unknown(host):
    ways = ["pause", *["freed"] * 80, "large_array", "pause"]
    workload = host.start(DEBIAN, "-S", "holding.py", *ways).wait_for_line("ready")
    recording = record_memory(host, "-p", workload.pid)
    recording.brood.signal(signal.SIGSTOP)
    workload.tell().wait_until(lambda: workload.stdout.count("ready") == 2)
    recording.brood.signal(signal.SIGCONT)
    profile = recording.stop()

    assert profile.losses["memory_event_lost"] > 0
    assert size_of(profile) == pytest.approx(kernels_figure(profile), rel=0.05)
    assert_holds(profile, {"freed": 0})
    assert size_of(profile.under("[unknown]")) == pytest.approx(SIZE, rel=0.1)


@beds.long_form(LONG)
def test_peaks_past_the_limit_are_counted(host):
    limit = 65536
    program = host.compile("short_lived.c", "short_lived")
    recording = record_memory(host)
    for _ in range(17):
        host.run(program, limit // 16)
    profile = recording.stop()

    assert profile.losses["memory_table_full"] > 0
    assert len(profile.label_values("pid")) == pytest.approx(limit, rel=0.01)


def test_nothing_of_it_is_loaded_unless_it_is_asked_for(host):
    def names(recording, kind):
        recording.process = recording.brood
        return {bpftool(kind, "show", "id", id)["name"] for id in bpf_objects(recording, kind)}

    plain, memory = host.record("-p1", hz=1), record_memory(host, "-p1")

    assert names(memory, "prog") ^ names(plain, "prog") == {
        *("note_page", "sample_touch", "follow_pages", "sample_kill", "follow_oom_kill"),
        "sample_cpu",
    }
    assert names(memory, "map") - names(plain, "map") == {
        *("thread_notes", "touched_regions", "memory_spaces")
    }
