"""`brood daemon`: one whole file for each interval, and together they hold every sample once."""

import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import pytest

from harness import beds, pprof
from harness.host import FAVOURED, HZ, Host
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.profile import Profile
from harness.retake import statistical


@dataclass
class Run:
    folder: Path
    reports: list

    @property
    def files(self):
        return sorted(self.folder.glob("brood-*"), key=lambda path: pprof.read(path).start_ns)


def start_daemon(host, *options):
    return host.start(*FAVOURED, host.brood, "daemon", "--output-dir", "new/profiles", *options)


@pytest.fixture(scope="module")
def run():
    """A daemon that is stopped right after two processes have worked across several boundaries."""
    with Host() as host:
        daemon = start_daemon(host, "--interval", "1s", "-F", HZ)
        daemon.wait_for_sampling()
        host.introduce(DEBIAN)
        workloads = [host.start(DEBIAN, "busy.py", seconds) for seconds in (3.2, 1.2)]
        reports = [report for workload in workloads for report in workload.finish().reports]
        daemon.signal(signal.SIGTERM).finish()
        yield Run(host.folder / "new/profiles", reports)


def test_files_are_named_by_their_start(run):
    assert len(run.files) >= 4
    for path in run.files:
        start = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(pprof.read(path).start_ns // 10**9))
        assert re.fullmatch(rf"brood-{start}(-\d+)?\.pb\.gz", path.name)


def test_latest_links_to_the_newest(run):
    assert os.readlink(run.folder / "latest.pb.gz") == run.files[-1].name


def test_no_unfinished_file_is_left(run):
    filled = {path for path in run.folder.iterdir() if path.stat().st_size}
    assert filled == {*run.files, run.folder / "latest.pb.gz"}


def test_each_interval_starts_where_the_last_ended(run):
    assert len(run.files) >= 4
    for earlier, later in pairwise(map(pprof.read, run.files)):
        assert later.start_ns == pytest.approx(earlier.start_ns + earlier.duration_ns, abs=1e6)


def test_one_file_holds_all_processes(run):
    pids = {report["pid"] for report in run.reports}
    assert any(pids <= pprof.read(path).label_values("pid") for path in run.files)


def test_the_files_add_up_to_the_true_time(run):
    joined = Profile([sample for path in run.files for sample in pprof.read(path).samples])

    Ledger(joined, run.reports).assert_each_within(0.02)


def test_each_file_has_the_cpu_time_of_its_own_interval(run):
    busy = [profile for profile in map(pprof.read, run.files) if profile.seconds > 0.3]

    assert len(busy) >= 3
    with statistical:
        assert [p.accounted for p in busy] == pytest.approx([p.seconds for p in busy], rel=0.2)


def test_go_tool_pprof_finds_the_true_time(run):
    options = ["-top", "-unit=ms", "-symbolize=none", "-focus=^busy$"]
    top = subprocess.run(
        [beds.require_command("go"), "tool", "pprof", *options, *run.files],
        env=os.environ | {"GOCACHE": str(beds.BEDS / "pprof")},
        capture_output=True,
        text=True,
        check=True,
    )
    milliseconds = float(re.search(r"([\d.]+)ms +[\d.]+% +spin$", top.stdout, re.MULTILINE)[1])

    with statistical:
        assert milliseconds / 1000 == pytest.approx(
            sum(r["seconds"] for r in run.reports), rel=0.02
        )


def test_sigterm_writes_the_unfinished_interval(host):
    daemon = start_daemon(host).wait_for_sampling()
    host.run(DEBIAN, "busy.py", 0.5)
    daemon.signal(signal.SIGTERM).finish()

    [path] = (host.folder / "new/profiles").glob("brood-*")
    profile = pprof.read(path)
    assert profile.period == pytest.approx(1e9 / 19, abs=1)
    assert profile.labelled(process="busy.py").count > 0


def test_a_clash_of_names_overwrites_nothing(host):
    folder = host.folder / "new/profiles"
    folder.mkdir(parents=True)
    moments = (time.gmtime(time.time() + ahead) for ahead in range(-1, 120))
    taken = [folder / time.strftime("brood-%Y%m%dT%H%M%SZ.pb.gz", moment) for moment in moments]
    for path in taken:
        path.write_text("older")

    start_daemon(host).wait_for_sampling().signal(signal.SIGTERM).finish()

    assert all(path.read_text() == "older" for path in taken)
    assert os.readlink(folder / "latest.pb.gz").endswith("Z-1.pb.gz")
