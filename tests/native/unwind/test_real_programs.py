"""Programs that we didn't write unwind to the root."""

import re
import signal

import pytest
from stacks import VENV_PYTHON, between, is_whole, of, run_profiled

from harness import beds
from harness.ledger import assert_sampled
from harness.process import output_of
from harness.retake import statistical

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"


def assert_whole(profile, is_root):
    # A process that is being set up or torn down has no stack of its own.
    profile = profile.where(lambda sample: sample.frames[0].kind != "kernel")
    assert profile.count > 300  # some programs do a fixed amount of work
    whole = profile.where(lambda sample: is_whole(sample) and is_root(sample.frames[0]))
    print(f"{whole.count} of {profile.count} samples reach the root")
    with statistical:
        assert whole.count >= 0.99 * profile.count, profile.where(lambda s: s not in whole.samples)


def is_entry_point(frame):
    return frame.name == "_start" or "/ld-linux" in frame.library


def profile_library(host, name, **env):
    beds.require(VENV_PYTHON.exists(), "the test beds' Python packages")
    recording = host.record("--interpreter-frames")
    host.introduce(VENV_PYTHON)
    env = {"OPENBLAS_NUM_THREADS": "1"} | env
    workload = host.run(VENV_PYTHON, "libraries.py", name, 0.6, env=env)
    return of(recording.stop(), workload), workload


@pytest.mark.parametrize(
    ("name", "library"),
    [("numpy", "numpy"), ("sqlite3", "libsqlite3"), ("hashlib", "libcrypto"), ("orjson", "orjson")],
)
def test_python_library(host, name, library):
    profile, _ = profile_library(host, name)
    inside = profile.where(lambda s: any(library in frame.library for frame in s.frames))

    assert_whole(profile, is_entry_point)
    with statistical:
        assert inside.under("spin").seconds > 0.3, profile


@pytest.mark.parametrize("kernels", ["Haswell", "Nehalem"])
def test_the_assembly_of_openblas(host, kernels):
    with open("/proc/cpuinfo") as features:
        if kernels == "Haswell" and "avx2" not in features.read():
            pytest.skip("this CPU has no AVX2")
    profile, _ = profile_library(host, "openblas", OPENBLAS_CORETYPE=kernels)
    inside = profile.where(lambda s: any(re.match(r".gemm_kernel", name) for name in s.names))

    assert inside.count > 0, profile
    for sample in inside.samples:
        assert [frame.name for frame in sample.python][-2:] == [
            "spin",
            "with_openblas.<locals>.multiply",
        ]
    assert inside.where(lambda s: any("cblas_" in name for name in s.names)).count == sum(
        sample.count for sample in inside.samples if is_whole(sample)
    )
    assert_whole(inside, is_entry_point)
    with statistical:
        assert inside.seconds > 0.3, profile


def outermost_functions(path):
    """The starts of those whose unwind rules say that they have no caller, by readelf."""
    rules = output_of("readelf", "--debug-dump=frames,no-follow-links", path)
    entries = re.findall(r" pc=(\w+)\.\.\w+\n +DW_CFA_undefined: r16 ", rules)
    return {hex(int(start, 16)) for start in entries}


def test_xz(host):
    """It is stripped, and so is the part of libc where threads start: the roots are addresses."""
    xz = beds.require_command("xz")
    entry = re.search(r"Entry point address: +(\w+)", output_of("readelf", "-h", xz))[1]
    # If nsenter is sampled before it enters the host, libc's debug file is found after all.
    thread_starts = outermost_functions(LIBC) | {"clone3"}
    profile, workload = run_profiled(
        host, "sh", "-c", f"exec {xz} -T2 --block-size=500k </usr/bin/bash >/dev/null"
    )
    profile = of(profile, workload).labelled(process="xz")

    assert_whole(
        profile.where(lambda sample: sample.labels.get("tid") != workload.pid),
        lambda frame: frame.library == LIBC and frame.name in thread_starts,
    )
    main = profile.labelled(tid=workload.pid).where(is_whole)
    assert_sampled({s.names[0] for s in main.samples if s.frames[0].library == xz}, {entry})


def build_churn(host, *flags):
    env = {"GOCACHE": str(beds.BEDS / "pprof"), "HOME": str(host.folder), "CGO_ENABLED": "0"}
    host.run(beds.require_command("go"), "build", *flags, "churn.go", env=env)


def test_no_more_is_copied_than_a_goroutines_own_stack(host):
    """At the largest size, a quarter of a second's samples would crowd the ring buffer."""
    build_churn(host)
    recording = host.record()
    recording.brood.signal(signal.SIGSTOP)
    host.run("timeout", 0.25, "./churn", status=None)
    recording.brood.signal(signal.SIGCONT)
    profile = recording.stop()

    assert not profile.losses.keys() & {"native_shed", "ring_full"}
    with statistical:
        assert profile.under("main.grow").count > 100


def is_go_root(name):
    roots = "goexit|mstart|rt0_go|systemstack|morestack|mcall|nanotime1|sigtramp|clone|gogo|now"
    return re.match(rf"(runtime|time)\.({roots})", name)


def test_go(host):
    build_churn(host)
    profile = of(*run_profiled(host, "./churn")).labelled(process="churn")
    growing = profile.under("main.grow").where(is_whole).samples

    assert {between(s, "main.plant", "main.grow") for s in growing} == {("main.plant", "main.grow")}
    assert all(sample.names[0].startswith("runtime.goexit") for sample in growing)
    assert_whole(profile, lambda frame: is_go_root(frame.name))


def test_stripped_go(host):
    """Its code is where that of a build with symbols is."""
    build_churn(host)
    symbols = re.findall(r"^(\w+) [Tt] (.*)", host.run("nm", "churn").stdout, re.MULTILINE)
    names = {hex(int(address, 16)): name for address, name in symbols}
    build_churn(host, "-ldflags=-s -w")
    profile = of(*run_profiled(host, "./churn")).labelled(process="churn")

    assert max(len(sample.frames) for sample in profile.samples) > 18
    assert_whole(profile, lambda frame: is_go_root(names.get(frame.name, "")))
