"""PyPy's workers, threads and containers, in every mode and command."""

import json
import re

import pytest
from engines import Podman, isolated_host
from pypy_beds import (
    ANY,
    CHOSEN,
    DEBIAN,
    NEWEST,
    PYTHON_2,
    every_build,
    ledger_by_function,
    library_of,
    methods_of,
    only,
)

from harness.ledger import Ledger
from harness.process import output_of
from harness.retake import statistical
from harness.servers import serve

WORKERS = [(build, way) for build in CHOSEN or [NEWEST] for way in methods_of(build)]
if not CHOSEN:
    WORKERS += [(DEBIAN, "fork"), (PYTHON_2, "exec")]


@only(NEWEST, since=(3, 6))
def test_a_pool_shows_all_its_workers(host, pypy):
    recording = host.record()
    host.introduce(pypy)
    reports = host.run(pypy, "pool.py").reports
    ledger = ledger_by_function(recording.stop(), reports)

    assert len({report["pid"] for report in reports}) == len(ledger.true) == 3
    ledger.assert_each_within(0.05)


@pytest.mark.parametrize(("pypy", "method"), WORKERS, ids=str, indirect=["pypy"])
def test_workers_that_live_for_20_ms(host, pypy, method):
    recording = host.record(hz=1999)
    host.introduce(pypy)
    reports = host.run(pypy, "short_lived.py", method).reports

    assert len({report["pid"] for report in reports}) == 10
    profile = recording.stop()
    ledger = ledger_by_function(profile, reports)
    ledger.assert_share_found(0.97)
    with statistical:
        # Up to half is pauses of the JIT and the collector, which pass for stalls.
        assert ledger.found.total() >= 0.9 * ledger.true.total(), ledger
        assert Ledger(profile, reports).share_found >= 0.95, "too few have their callers' lines"


@only(NEWEST, since=(3, 8))
def test_gunicorn_with_threads_and_recycling(host, pypy):
    command = "gunicorn -b fd://{fd} --workers 2 --threads 2 --max-requests 12 --preload wsgi"
    env = {"PYTHONPATH": "/usr/lib/python3/dist-packages", "PYTHONDONTWRITEBYTECODE": "1"}
    served = serve(host, command, pypy, env=env)
    ledger = ledger_by_function(served.whole_profile, served.reports)

    assert {stack[-1][0] for stack in ledger.true} == {"application"}
    assert len(ledger.profile.label_values("pid")) > 2, "no worker was replaced"
    assert all(name.startswith("gunicorn") for name in ledger.profile.label_values("process"))
    ledger.assert_share_found(0.97)


def run_threads(host, pypy, *options):
    workload = host.start(pypy, "threads.py", 0.15).wait_for_line("ready")
    recording = host.record("-p", workload.pid, *options, hz=1999)
    reports = workload.tell().finish().reports
    return recording.finish(), reports


@only(NEWEST, since=ANY)
def test_threads_that_contend(host, pypy):
    # One that waits for the GIL wakes 10,000 times a second, for too short to sample exactly.
    ledger_by_function(*run_threads(host, pypy)).assert_each_within(0.25)


@only(NEWEST, since=ANY)
def test_time_without_the_gil_is_left_out(host, pypy):
    library = host.compile("libcrunch.c", "libcrunch.so", "-shared", "-fPIC")
    recording = host.record("--mode", "gil", hz=1999)
    host.introduce(pypy)
    [without] = host.run(pypy, "calling_c.py", library).reports
    holding = host.run(pypy, "busy.py", 0.15).reports
    profile = recording.stop()

    with statistical:
        assert profile.under("call_c").seconds < 0.2 * without["seconds"], profile
    # Reading the clock lets go of it too.
    ledger_by_function(profile, holding).assert_share_found(0.5)


@only(NEWEST, since=ANY)
def test_wall_time_of_threads(host, pypy):
    profile, reports = run_threads(host, pypy, "--mode", "wall")
    [slept] = [report["slept"] for report in reports if "slept" in report]

    asleep = profile.under("rest").labelled(state="sleeping")
    with statistical:
        assert 0.8 * 0.3 <= asleep.seconds <= 1.1 * slept, profile
    waiting = profile.labelled(state="gil-wait")
    with statistical:
        assert waiting.under("first").seconds + waiting.under("second").seconds > 0.03, profile


@every_build
def test_dump_and_check(host, pypy):
    stuck = host.start(pypy, "stuck.py").wait_for_line("ready")

    [process] = json.loads(host.run(host.brood, "dump", "--json", "-p", stuck.pid).stdout)[
        "processes"
    ]
    stacks = {
        thread["tid"] == stuck.pid: [
            (frame["name"], frame["line"])
            for frame in thread["frames"]
            if frame["kind"] == "python"
        ]
        for thread in process["threads"]
    }
    assert stacks[False][:2] == [("take", 14), ("settle", 22)]
    assert stacks[True][0][0] == "pause"
    assert stacks[True][1] == ("<module>", 31)

    listed = host.run(host.brood, "check").stdout
    assert re.search(rf"^ *{stuck.pid} +stuck\.py +PyPy \d+\.\d+\.\d+ +ok$", listed, re.MULTILINE)


def test_loaded_by_dlopen(host):
    pypy = DEBIAN.require()  # the program has this machine's C library
    program = host.compile("embedding.c", "accounts", "-ldl")
    recording = host.record()
    host.introduce(pypy)
    source = "import truth\ndef settle(): truth.work(0.15)\nsettle()"
    reports = host.run(program, library_of(pypy), source).reports

    ledger_by_function(recording.stop(), reports).assert_each_within(0.05)


@only(NEWEST)
def test_in_a_container(pypy):
    """Only the loader is where the host has it."""
    loader = output_of("patchelf", "--print-interpreter", pypy).strip()
    options = [
        f"--volume={pypy.path.parents[1]}:/opt/pypy:ro",
        f"--volume={loader}:{loader}:ro",
        "--env=LD_LIBRARY_PATH=/opt/pypy/lib/x86_64-linux-gnu",
    ]
    with isolated_host() as host:
        podman = Podman(host, rootless=False)
        words = podman.run_words("shop", options)
        recording = host.record("--containers", "shop")
        [report] = podman.run(*words, "/opt/pypy/bin/pypy3", "/app/settled.py").reports
        profile = recording.stop().labelled(container="shop")

    stack = [name for name, _, _ in report["stack"]] + ["work", "spin"]
    right = profile.where(lambda s: [frame.name for frame in s.python[: len(stack)]] == stack)
    with statistical:
        assert right.seconds >= 0.95 * (report["seconds"] - report["stalled"]), profile


@every_build
def test_a_commands_library_is_read_before_it_runs(host, pypy):
    """Debian's is in the system's folder, and the others are on their launchers' run paths."""
    profile = host.record("--python-only", "--", pypy, "-S", "busy.py", 0.03, hz=999).finish()

    assert profile.under("busy").count > 10
    with statistical:
        assert profile.losses["python_new"] <= 3  # it is mapped a moment before it is listed
