"""`brood record`: when it ends, what it writes, and what it says."""

import os
import pty
import re
import signal
import socket
import time

import pytest

from harness import folded, pprof
from harness.host import NOBODY
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.retake import statistical

COVERAGE = r"Coverage: ([\d.]+) s in the profile, ([\d.]+) s accounted by the kernel \(([\d.]+)%\)"
SUDO = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY), "SUDO_USER": "nobody"}


def record(host, *arguments, **options):
    return host.run(host.brood, "record", *arguments, **options)


def test_default_outputs_and_rate(host):
    brood = record(host, "--", DEBIAN, "busy.py", 0.2)

    [stored] = host.folder.glob("brood-*.pb.gz")
    page = stored.with_name(stored.name.replace(".pb.gz", ".html"))
    assert '"spin"' in page.read_text()
    assert pprof.read(stored).period == pytest.approx(1e9 / 99, abs=1)
    written = re.findall(r"^brood: wrote (.*)", brood.stderr, re.MULTILINE)
    assert {os.path.basename(path) for path in written} == {stored.name, page.name}


def test_what_a_pprof_file_holds(host):
    before = time.time_ns()
    recording = host.record("--", DEBIAN, "busy.py", 0.2, hz=1000)
    profile = recording.finish()
    [report] = recording.brood.reports

    assert profile.sample_types == [("samples", "count"), ("cpu", "nanoseconds")]
    assert profile.period == 1_000_000
    assert profile.seconds == pytest.approx(profile.count / 1000)
    assert before <= profile.start_ns < profile.start_ns + profile.duration_ns <= time.time_ns()
    assert profile.duration_ns >= report["seconds"] * 1e9
    assert profile.comments["brood.format"] == "1"
    assert profile.comments["brood.host"] == socket.gethostname()
    assert profile.under("busy").count > 0
    for sample in profile.under("busy").samples:
        assert sample.labels["pid"] == sample.labels["tid"] == report["pid"]
        assert sample.labels["process"] == "busy.py"
        assert sample.labels["thread"]


def test_all_outputs_of_a_run_agree(host):
    recording = host.record("-o", "a.folded", "-o", "b.col", "--", DEBIAN, "split.py", hz=499)
    stored = recording.finish()
    text = folded.read(host.folder / "a.folded", hz=499)

    assert (host.folder / "a.folded").read_text() == (host.folder / "b.col").read_text()
    assert text.count == stored.count
    for function in "Ledger.settle", "audit", "archive":
        assert text.under(function).count == stored.under(function).count > 0
    assert {s.names[0] for s in text.under("audit").samples} == {"split.py"}


def test_data_goes_to_standard_output_alone(host):
    workload = host.start(DEBIAN, "waiting.py", 0.2).wait_for_line("ready")
    brood = host.start(host.brood, "record", "-p", workload.pid, "--format", "folded", "-o", "-")
    brood.wait_for_sampling()
    workload.tell().finish()

    assert folded.parse(brood.finish().stdout, hz=99).under("after_waiting").count > 0


@pytest.mark.parametrize(
    ("groups", "roots"),
    [
        ("none", r""),
        ("process", r"busy\.py"),
        ("pid", r"busy\.py \({pid}\)"),
        ("thread,process", r"[^;]+ \({pid}\);busy\.py"),
    ],
    ids=["none", "process", "pid", "thread,process"],
)
def test_group_by(host, groups, roots):
    options = ["--python-only", "--group-by", groups, "-o", "out.folded"]
    [report] = record(host, *options, "--", DEBIAN, "busy.py", 0.15).reports

    samples = folded.read(host.folder / "out.folded", hz=99).under("busy").samples
    [found] = {";".join(s.names[: s.names.index("<module>")]) for s in samples}
    assert re.fullmatch(roots.format(pid=report["pid"]), found)


def test_names_stay_text_in_every_output(host):
    thread_name = r"printf 'a;b\n\033[1m<i>\377' >/proc/$$/comm; while :; do :; done"
    recording = host.record("-o", "out.folded", "-o", "out.html", "--group-by", "thread")
    host.introduce(DEBIAN)
    host.run(DEBIAN, "names.py")
    host.run("timeout", 0.2, "sh", "-c", thread_name, status=124)
    profile = recording.stop()
    text = folded.read(host.folder / "out.folded", hz=99)

    assert "a:b\ufffd\ufffd[1m<i>\ufffd" in profile.label_values("thread")
    assert text.count == profile.count
    assert text.under("计算总额").count == profile.under("计算总额").count > 0
    files = {frame.file for sample in text.samples for frame in sample.python}
    assert {"a:b.py", "two\ufffdlines.py", "\ufffd[31mred.py", "</script><b>.py"} <= files
    assert "</script><b>" not in (host.folder / "out.html").read_text()
    assert "\x1b" not in recording.brood.stderr


def test_summary_has_the_hottest_functions_and_the_coverage(host):
    recording = host.record("--", DEBIAN, "busy.py", 1)
    profile = recording.finish()
    summary = recording.brood.stderr
    in_profile, accounted, percent = map(float, re.search(COVERAGE, summary).groups())

    assert re.search(r"\d%.* count\b", summary), summary
    assert in_profile == pytest.approx(profile.seconds, abs=0.01)
    assert accounted == pytest.approx(profile.accounted, abs=0.01)
    assert "\r" not in summary, "progress is for terminals"
    with statistical:
        assert accounted == pytest.approx(recording.brood.reports[0]["seconds"], abs=0.1)
        assert percent == pytest.approx(100, abs=5)


def test_the_kernels_account_covers_processes_that_have_ended(host):
    recording = host.record("--", DEBIAN, "short_lived.py", "fork")
    profile = recording.finish()

    assert profile.accounted > sum(report["seconds"] for report in recording.brood.reports) > 0
    with statistical:
        assert profile.accounted == pytest.approx(profile.seconds, 0.1)


def test_a_partial_stack_is_explained_in_the_coverage_line(host):
    recording = host.record("--", DEBIAN, "deep.py", 3000, hz=499)
    profile = recording.finish()

    # A sample without Python frames has the marker too, if its native stack was cut.
    in_python = profile.where(lambda sample: sample.python)
    assert profile.losses["python_depth"] == in_python.under("[truncated]").count > 0
    assert re.search(COVERAGE + "; lost or partial: .*1,024", recording.brood.stderr)


def test_progress_on_a_terminal(host):
    screen, terminal = pty.openpty()
    options = ["-d", "2s", "-o", "out.folded"]
    brood = host.start(host.brood, "record", *options, stderr=terminal, env={"NO_COLOR": "1"})
    host.run(DEBIAN, "busy.py", 0.3)
    brood.finish()
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file:
        while b"brood: wrote" not in shown:
            shown += file.read(1 << 16)

    updates = set(re.findall(r"\r([^\r\n]*\d[^\r\n]*)", shown.decode()))
    assert len(updates) >= 2, shown
    assert not re.search(r"\x1b\[[\d;]*m", shown.decode()), "NO_COLOR was set"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_signal_ends_it_with_all_that_it_has(host, stop):
    recording = host.record()
    workload = host.run(DEBIAN, "settled.py")
    recording.brood.signal(stop)

    Ledger(recording.finish(), workload.reports).assert_each_within(0.05)


def test_duration_ends_it(host):
    assert 0.5e9 <= host.record("-d", "500ms").finish().duration_ns < 30e9


def test_after_its_duration_it_writes_and_waits_for_the_command(host):
    recording = host.record("-d", "200ms", "--", "sh", "-c", "read line; exit 7")
    brood = recording.brood
    brood.wait_until(lambda: "brood: wrote" in brood.stderr)

    assert recording.output.exists()
    assert brood.status is None
    brood.tell().finish(status=7)


@pytest.mark.parametrize(("script", "status"), [("true", 0), ("exit 3", 3), ("kill $$", 143)])
def test_it_exits_with_the_commands_status(host, script, status):
    record(host, "-o", "out.pb.gz", "--", "sh", "-c", script, status=status)

    assert pprof.read(host.folder / "out.pb.gz").period > 0


def test_the_command_inherits_nothing_of_broods(host):
    script = "ls /proc/$$/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"

    alone = host.run("sh", "-c", script)
    assert record(host, "-o", "out.folded", "--", "sh", "-c", script).stdout == alone.stdout


def test_under_sudo_the_command_and_the_output_are_the_callers(host):
    host.folder.chmod(0o777)
    brood = record(host, "-o", "out.pb.gz", "--", "sh", "-c", "id -u; id -G", env=SUDO)

    assert brood.stdout.split() == [str(NOBODY), str(NOBODY)]
    output = (host.folder / "out.pb.gz").stat()
    assert (output.st_uid, output.st_gid) == (NOBODY, NOBODY)
