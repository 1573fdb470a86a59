"""brood under ASan and UBSan, and under TSan. `Process.finish` fails on any report.

With --verbose, the children that read symbols keep their stderr, and so can report too.
"""

import json
from contextlib import closing

import pytest
from daemons import Daemon, joined
from receiver import PATHS, Receiver
from terminal import Terminal

from harness import beds
from harness.host import Host
from harness.interpreters import DEBIAN
from harness.process import assert_no_sanitizer_report, eventually
from native.symbols.naming import OWN_TMP

SANITIZERS = {"san": "address,undefined", "tsan": "thread"}


@pytest.fixture(params=SANITIZERS)
def host(request):
    with Host(beds.BUILD / request.param / "brood") as host:
        host.sanitizers = SANITIZERS[request.param]
        yield host


@pytest.fixture
def workload(host):
    return host.start(*OWN_TMP, DEBIAN, "all_at_once.py").wait_for_line("ready")


def assert_all_is_named(profile):
    assert profile.under("compiled").labelled(thread="compiler").count > 0, profile
    assert profile.under("in_a_child").count > 0, profile
    assert profile.under("__libc_start_main").count > 0, profile
    assert profile.losses["symbols"] == 0


@pytest.mark.parametrize(
    "settings",
    [{"mode": "cpu", "memory": "yes"}, {"mode": "wall", "tasks": "yes"}],
    ids=["cpu", "wall"],
)
def test_a_daemon_that_pushes_and_reloads(host, workload, settings):
    with closing(Receiver().listen()) as receiver:
        daemon = Daemon(host, verbose="yes", frequency=499, formats="folded", **settings)
        for frequency, protocol in zip((498, 497), PATHS, strict=True):
            daemon.wait_for_profiles(1)
            assert daemon.reload(frequency=frequency, push=f"{protocol}={receiver.url}")
            eventually(lambda p=protocol: p in {request.protocol for request in receiver.requests})
        assert not daemon.reload(frequency=0)
        profile = joined(daemon.stop())

    assert_all_is_named(profile.labelled(process="all_at_once.py"))
    assert ("dispatcher" in profile.label_values("task")) == ("tasks" in settings)


def test_record_to_every_format_and_report(host, workload):
    endings = ["html", "svg", "txt", "folded", "trace.json", "speedscope.json"]
    outputs = [f"--output=out.{ending}" for ending in endings]
    recording = host.record("--verbose", "-d", 1, *outputs, hz=499)

    assert_all_is_named(recording.finish())
    for ending in endings:
        assert "compile_and_run" in (host.folder / f"out.{ending}").read_text()
    assert "compile_and_run" in host.run(host.brood, "report", recording.output, "--tree").stdout


def test_dump_and_check(host, workload):
    dump = host.run(host.brood, "dump", "--verbose", "--tasks", "--json", "-p", workload.pid)

    [process] = json.loads(dump.stdout)["processes"]
    assert "dispatcher" in [task["name"] for task in process["tasks"]]
    assert "all_at_once.py" in host.run(host.brood, "check").stdout


@pytest.mark.parametrize("host", ["san"], indirect=True)  # it starts no thread
def test_heap(host, workload):
    heap = host.run(host.brood, "heap", "--verbose", "-d", "1ms", workload.pid)

    assert heap.stdout.startswith(f"Process {workload.pid}, all_at_once.py: ")


def test_top(host, workload):
    terminal = Terminal(host).resize(120, 100)
    terminal.type("./brood top --verbose -F 499 --window 1s 2>stderr; echo status=$?")
    terminal.wait_until(lambda screen: "compiled" in screen or "status=" in screen.lines[1])
    terminal.press("t", "Enter", "Left", "n", "g", "a", "i", "/", "e", "Enter", "p", "s").wait_for(
        "wrote"
    )
    screen = terminal.press("p", "q").wait_until(lambda s: "status=" in s.text.replace("=$?", ""))

    assert_no_sanitizer_report((host.folder / "stderr").read_text())
    assert "status=0" in screen


@pytest.mark.parametrize(
    ("host", "fault", "report"),
    [
        ("san", "overflow in a child", "AddressSanitizer: heap-buffer-overflow"),
        ("san", "leak", "LeakSanitizer: detected memory leaks"),
        ("san", "undefined", "runtime error: signed integer overflow"),
        ("tsan", "race", "ThreadSanitizer: data race"),
    ],
    indirect=["host"],
)
def test_a_report_fails_the_test(host, fault, report):
    flags = ["-shared", "-fPIC", f"-fsanitize={host.sanitizers}"]
    library = host.compile("planted_fault.c", "fault.so", *flags, compiler="clang")
    command = ["env", f"LD_PRELOAD={library}", host.brood, "daemon", "--output-dir=out", "-d1ms"]

    with pytest.raises(AssertionError, match=report):
        host.run(*command, env={"FAULT": fault}, status=None)
