"""An interpreter that the dynamic loader starts, as in `ld.so python3 script.py`."""

import re
import signal

from harness import interpreters
from harness.interpreters import DEBIAN, MUSL
from harness.ledger import Ledger
from harness.process import output_of
from harness.retake import statistical

GLIBC_OPTIONS = ["--inhibit-cache", "--library-path", "/nowhere", "--glibc-hwcaps-mask", "none"]
MUSL_OPTIONS = ["--library-path=/nowhere", "--preload", "", "--"]


def through_loader(python, *options):
    segments = output_of("readelf", "--segments", python.require().path)
    return [re.search(r"interpreter: (.*)\]", segments)[1], *options, python, "-S"]


def test_name_and_first_samples(host):
    """Debian's has a fixed address, and 2.7 and musl's have shared libraries."""
    commands = [through_loader(python) for python in interpreters.present()]
    commands += [through_loader(DEBIAN, *GLIBC_OPTIONS), through_loader(MUSL, *MUSL_OPTIONS)]
    recording = host.record("--python-only")
    for python in {*interpreters.present(), MUSL}:
        host.introduce(python)
    host.run(DEBIAN, "busy.py", 0.1)

    recording.brood.signal(signal.SIGSTOP)  # so the kernel has to find them by itself
    runs = [host.run(*command, "busy.py", 0.03) for command in commands]
    recording.brood.signal(signal.SIGCONT)
    profile = recording.stop()

    for run in runs:
        assert profile.labelled(pid=run.pid).under("busy").label_values("process") == {"busy.py"}
    Ledger(profile, [report for run in runs for report in run.reports]).assert_share_found(0.97)


def test_a_command_is_read_before_it_runs(host):
    command = [*through_loader(DEBIAN, *GLIBC_OPTIONS), "waiting.py", 0.15]
    recording = host.record("--", *command)
    recording.brood.wait_for_line("ready").tell()
    profile = recording.finish()

    Ledger(profile, recording.brood.reports).assert_share_found(0.97)
    with statistical:
        assert profile.losses["python_new"] <= 1  # it is mapped a moment before it is listed


def test_a_process_older_than_brood(host):
    workload = host.start(*through_loader(MUSL), "waiting.py", 0.15).wait_for_line("ready")
    recording = host.record()
    listing = host.run(host.brood, "check").stdout
    workload.tell().finish()
    profile = recording.stop()

    assert re.search(rf"^ *{workload.pid} +waiting\.py .* ok$", listing, re.MULTILINE)
    assert profile.labelled(pid=workload.pid).label_values("process") == {"waiting.py"}
    Ledger(profile, workload.reports).assert_share_found(0.97)
