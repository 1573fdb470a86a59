"""Several Pythons in one process; see workloads/runtimes.c and workloads/routes.py."""

import re
import shutil

import pytest

from harness import beds, interpreters, matrix
from harness.host import Host
from harness.interpreters import LIBPYTHON, MUSL
from harness.ledger import Ledger
from harness.retake import statistical

# On the main thread in and out of each other, and on in a child; on two more threads, one each.
BOTH_WAYS = "0w1w0w1w,0w,1w"
FORKING = "0w1wfw0w1w"


def libraries(*names):
    for name in names:
        home = interpreters.named(name).path.parent.parent
        yield from (home, *home.glob("lib/libpython*.so.1.0"))


def copies(host, count):
    for number in range(count):
        yield from ("/usr", shutil.copy(LIBPYTHON, host.folder / f"libpython-{number}.so"))


def start(host, how, routes, *homes_and_libraries):
    return host.start(host.compile("runtimes.c", "runtimes"), how, routes, *homes_and_libraries)


def assert_exact(profile, *runs):
    ledger = Ledger(profile, [report for run in runs for report in run.reports])
    ledger.assert_share_found(0.97)
    with statistical:
        assert ledger.found.keys() >= ledger.true.keys(), ledger


@pytest.fixture(scope="module")
def as_host(request):
    """The guests are one whose frames tell where they are on the C stack, and one whose don't."""
    with Host() as host:
        host.compile("runtimes.c", "runtimes.so", "-shared", "-fPIC")
        command = ["routes.py", "dlmopen", "0w1w2w0w2w1w,1w", "", "", *libraries("3.9", "3.12")]
        recording = host.record(hz=1999)
        runs = {
            python: host.run(python, *command) for python in matrix.interpreters_wanted(request)
        }
        return recording.stop(), runs


@interpreters.where(lambda python: python != MUSL)  # which has no dlmopen()
def test_each_python_with_two_guests(as_host, python):
    profile, runs = as_host

    assert_exact(profile, runs[python])


@pytest.mark.parametrize("flags", [[], ["--python-only"], ["--mode=gil"], ["--mode=wall"]], ids=str)
def test_threads_nesting_and_fork(host, flags):
    # A thread counts as running while a round of wall samples has its CPU.
    recording = host.record(*flags, hz=999 if "--mode=wall" in flags else 1999)
    runs = [
        start(host, "dlopen", BOTH_WAYS, *libraries("3.10", "3.14")).finish(),
        start(host, "dlopen", FORKING, *copies(host, 2)).finish(),
        start(host, "dlmopen", FORKING, *libraries("2.7", "2.7")).finish(),
    ]
    profile = recording.stop().where(lambda s: s.labels.get("state", "running") == "running")

    assert len({report["pid"] for run in runs for report in run.reports}) == 5
    assert_exact(profile, *runs)


def test_native_frames_lie_between(host):
    recording = host.record()
    start(host, "dlopen", "01w0w", *libraries("3.8", "3.13")).finish()
    profile = recording.stop().under("spin")

    orders = {tuple(n for n in s.names if n in ("follow", "enter")) for s in profile.samples}
    once = ("follow", "enter", "follow")
    assert {order[-3:] for order in orders} == {once}
    assert {order.count("enter") for order in orders} == {1, 2}


def test_cpython_called_by_pypy(host):
    pypy = beds.require_command("pypy3")
    host.compile("runtimes.c", "runtimes.so", "-shared", "-fPIC")
    recording = host.record(hz=1999)
    host.introduce(pypy)
    run = host.run(pypy, "routes.py", "dlmopen", "0www", *libraries("3.12"))
    profile = recording.stop().labelled(pid=run.pid).under("spin")

    [guest] = {tuple(name for name, _, _ in report["stack"]) for report in run.reports}
    stacks = {tuple(frame.name for frame in sample.python) for sample in profile.samples}
    callers = {stack[: stack.index("work")] for stack in stacks}
    assert [(stack[0], stack[-len(guest) :]) for stack in callers] == [("<module>", guest)]
    assert {sample.python[0].file.rpartition("/")[2] for sample in profile.samples} == {"routes.py"}
    with statistical:
        assert profile.seconds >= 0.97 * sum(r["seconds"] - r["stalled"] for r in run.reports)


def test_pypy_called_back_by_cpython_has_no_order_to_show(host):
    pypy = beds.require_command("pypy3")
    host.compile("runtimes.c", "runtimes.so", "-shared", "-fPIC")
    recording = host.record(hz=1999)
    host.introduce(pypy)
    run = host.run(pypy, "routes.py", "dlmopen", "0bb", *libraries("3.12"))
    profile = recording.stop().labelled(pid=run.pid)

    lost = profile.where(lambda sample: sample.names[:1] == ("[unknown]",))
    assert not profile.under("spin").count
    assert profile.losses["python_order"] >= 0.9 * lost.count
    with statistical:
        assert lost.seconds >= 0.9 * 2 * 0.04, profile


@pytest.mark.parametrize("is_older", [False, True])
def test_waits(host, is_older):
    recording = None if is_older else host.record("--mode=wall", hz=199)
    run = start(host, "dlopen", "0p1s0s", *libraries("3.7", "3.13")).wait_for_line("ready")
    recording = recording or host.record("--mode=wall", hz=199)
    run.tell().finish()
    profile = recording.stop().under("doze")

    def callers(sample):
        return [[frame.name, frame.file, frame.line] for frame in sample.python[:-1]]

    first, second = run.reports
    assert all(
        callers(s)[: len(first["callers"]) - 1] == first["callers"][:-1] for s in profile.samples
    )
    for report in first, second:
        found = profile.where(lambda sample, true=report["callers"]: callers(sample) == true)
        with statistical:
            assert found.seconds == pytest.approx(report["wall"], rel=0.03), profile


def test_each_has_its_threads_names_and_tasks(host):
    recording = host.record("--mode=wall", "--tasks", hz=49)
    start(host, "dlmopen", "0a1as", *libraries("3.11", "3.14")).finish()
    tasks = recording.stop().where(lambda sample: "task" in sample.labels)

    assert {(sample.labels["thread"], sample.labels["task"]) for sample in tasks.samples} == {
        (f"thread {version}", f"task {version}") for version in ("3.11", "3.14")
    }
    with statistical:
        assert tasks.under("sleep").seconds >= 2 * 0.45


def test_eight_are_read_and_a_ninth_is_told_of(host):
    recording = host.record(hz=1999)
    run = start(host, "dlopen", "0p" + "".join(f"{n}w" for n in range(1, 8)), *copies(host, 9))
    run.wait_for_line("ready")
    listing = host.run(host.brood, "check").stdout
    run.tell().finish()
    profile = recording.stop()

    reason = "only a process's first 8 interpreters are read"
    [warning] = recording.brood.messages("warning")
    assert re.search(rf"libpython-8\.so .*{reason}$", warning)
    verdicts = re.findall(rf"^ *{run.pid} .* CPython \S+ +(.*)", listing, re.MULTILINE)
    assert verdicts == 8 * ["ok"] + [reason]
    assert profile.losses["python_unsupported"] >= profile.under("spin").count
    assert_exact(profile, run)


@pytest.mark.parametrize(
    ("route", "versions", "loss", "marker"),
    [
        ("0d1dw", ("3.12", "3.13"), "python_depth", "[truncated]"),
        ("01dw", ("3.8", "3.9"), "python_order", "[unknown]"),  # too deep for the native stack
    ],
)
def test_what_cannot_be_put_in_order_is_left_out(host, route, versions, loss, marker):
    recording = host.record("--python-only", hz=999)
    start(host, "dlopen", route, *libraries(*versions)).finish()
    profile = recording.stop()

    assert all(sample.names[0] == marker for sample in profile.under("spin").samples)
    assert all("<module>" not in sample.names for sample in profile.under("spin").samples)
    with statistical:
        assert profile.losses[loss] >= 0.9 * 0.04 * 999


def test_a_spawning_child_has_no_order_to_show(host):
    recording = host.record()
    run = start(host, "dlopen", "010x", *libraries("3.12", "3.13")).finish()
    profile = recording.stop()

    children = profile.where(lambda sample: sample.labels["pid"] > run.pid and sample.python)
    assert {frame.name for sample in children.samples for frame in sample.python} == {"[unknown]"}
    assert profile.losses["python_order"] > 0


CROWD = """
import os, signal, truth
for _ in range(4500):
    os.fork() or signal.pause()
truth.pause()
"""


def test_a_list_that_a_crowd_has_pushed_out_of_the_kernel_is_missed_and_given_again(host):
    run = start(host, "dlopen", "0p1" + 8 * "w", *libraries("3.12", "3.13")).wait_for_line("ready")
    host.start(interpreters.DEBIAN, "-S", "-c", CROWD).wait_for_line("ready")
    recording = host.record(hz=999)
    run.tell().finish()
    profile = recording.stop().labelled(pid=run.pid)

    ledger, missed = Ledger(profile, run.reports), profile.losses["python_new"]
    ledger.assert_no_wrong_stack()
    with statistical:
        assert missed > 0
        assert ledger.found.total() > 0
        assert ledger.found.total() + missed / 999 >= 0.95 * ledger.certain.total(), ledger
