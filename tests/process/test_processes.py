"""A process keeps its right name and frames through everything that can happen to it."""

import shutil

import pytest

from harness import interpreters, matrix
from harness.host import NEW_NAMESPACE, Host
from harness.interpreters import DEBIAN, DEBUG
from harness.ledger import Ledger
from harness.retake import statistical

fork_from_thread = matrix.recording("fork_from_thread.py")


def test_fork_from_a_thread(fork_from_thread, python):
    fork_from_thread(python).assert_share_found(0.95)


def test_other_programs_are_counted_under_their_names(host):
    cruncher = host.compile("cruncher.c", "cruncher")
    recording = host.record()
    [report] = host.run(cruncher, 0.3).reports
    own = recording.stop().labelled(process="cruncher")

    assert not any(sample.python for sample in own.samples)
    with statistical:
        assert own.under("main").seconds == pytest.approx(report["crunched"], rel=0.05), own


def test_exec_changes_the_name_and_the_interpreter(host):
    cruncher = host.compile("cruncher.c", "cruncher")
    shutil.copy(host.folder / "busy.py", host.folder / "second.py")
    last = interpreters.named("3.13")
    recording = host.record()
    host.introduce(DEBIAN)
    host.introduce(last)
    run = host.run(DEBIAN, "busy.py", 0.2, last, "second.py", 0.2, cruncher, 0.2)
    profile = recording.stop().labelled(pid=run.pid)

    first, second, third = run.reports
    Ledger(profile.labelled(process="busy.py"), [first]).assert_each_within(0.05)
    Ledger(profile.labelled(process="second.py"), [second]).assert_each_within(0.05)
    crunching = profile.labelled(process="cruncher")
    assert not any(sample.python for sample in crunching.samples)
    with statistical:
        assert crunching.seconds == pytest.approx(third["crunched"], rel=0.05)


def test_setproctitle_changes_the_name(host):
    ledger = host.ledger(DEBIAN, "retitle.py")

    assert ledger.profile.under("before").label_values("process") == {"retitle.py"}
    assert ledger.profile.under("after").label_values("process") == {"ledger-worker"}


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["./busy.py"], "busy.py"),
        (["-u", "-W", "ignore", "-X", "utf8", "busy.py"], "busy.py"),
        (["-m", "busy"], "busy"),
        (["-Bmbusy"], "busy"),
        (["-c", "password = 'hunter2'; import busy"], "python3"),
    ],
    ids=["path", "options", "module", "joined", "code"],
)
def test_a_process_is_named_after_its_script_and_never_its_arguments(host, arguments, name):
    ledger = host.ledger(DEBIAN, *arguments, 0.15)

    assert ledger.profile.under("busy").label_values("process") == {name}


def test_a_reused_pid_is_another_process(host):
    shutil.copy(host.folder / "busy.py", host.folder / "heir.py")
    recording = host.record()
    host.introduce(DEBIAN)
    host.introduce(DEBUG.require())
    first = host.run(DEBIAN, "busy.py", 0.2)
    heir = host.start_with_pid(first.pid, DEBUG, "heir.py", 0.2).finish()
    profile = recording.stop()

    Ledger(profile.labelled(process="busy.py"), first.reports).assert_each_within(0.05)
    Ledger(profile.labelled(process="heir.py"), heir.reports).assert_each_within(0.05)


@pytest.mark.parametrize("selected", [False, True], ids=["host", "pids"])
@pytest.mark.parametrize("ends", ["before_brood_starts", "while_brood_runs"])
def test_main_thread_ends_first(host, ends, selected):
    workload = host.start(DEBIAN, "main_thread_ends.py").wait_for_line("ready")
    if ends == "before_brood_starts":
        workload.tell().wait_for_line("alone")
    recording = host.record(*(["--pids", workload.pid] if selected else []))
    if ends == "while_brood_runs":
        workload.tell().wait_for_line("alone")
    workload.tell().finish()

    profile = recording.finish() if selected else recording.stop()
    Ledger(profile, workload.reports).assert_each_within(0.05)


def test_a_nested_namespace_is_profiled_with_the_pids_that_brood_sees(host):
    # With no /proc of its own, the workload reports the PIDs of the outer namespace.
    nested = [word for word in NEW_NAMESPACE if word != "--mount-proc"]
    ledger = host.ledger(*nested, *nested, DEBIAN, "settled.py")

    assert ledger.reports[0]["pid"] != 1
    ledger.assert_each_within(0.05)


def test_a_neighbouring_namespace_is_not_profiled(host):
    recording = host.record()
    with Host() as neighbour:
        assert neighbour.run(DEBIAN, "busy.py", 0.2).reports
    host.run(DEBIAN, "settled.py")
    profile = recording.stop()

    assert profile.under("settled").count > 0
    assert "busy.py" not in profile.label_values("process")
    assert profile.under("busy").count == 0


def test_the_target_is_never_stopped_or_signalled(host):
    workload = host.start(DEBIAN, "undisturbed.py").wait_for_line("ready")
    recording = host.record("--pids", workload.pid, hz=999)
    workload.tell().finish()

    assert recording.finish().under("spin").count > 0
    assert workload.reports[-1]["signals"] == []
    assert workload.reports[-1]["sleeps"] == 0
