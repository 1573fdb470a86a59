"""The time of each sample: stored, passed over by other readers, filtered and joined."""

import gzip
import json
from collections import Counter

import pytest
from daemons import Daemon

from harness import pprof
from harness.beds import TESTS
from harness.go import go_pprof
from harness.host import Host
from harness.interpreters import DEBIAN
from harness.retake import statistical
from report.stored import START, Stored, message

DATA = TESTS / "data"
TRACKS = 2000  # the field


def slices(text):
    events = json.loads(text)["traceEvents"]
    return [(e["name"].split()[0], e["tid"], e["ts"], e["dur"]) for e in events if e["ph"] == "X"]


def trace(report, *arguments):
    """In milliseconds."""
    found = slices(report(*arguments, "--format", "trace").stdout)
    return sorted((name, tid, start // 1000, length // 1000) for name, tid, start, length in found)


@pytest.fixture(scope="module")
def recorded():
    """Timelines from a recording, and from its pprof file."""
    with Host() as host:
        outputs = "-o", "a.pb.gz", "-o", "a.trace.json", "-o", "a.speedscope.json"
        options = "--mode", "wall", "-F", 499, *outputs
        host.run(host.brood, "record", *options, "--", DEBIAN, "thread_then_process.py")
        host.run(host.brood, "report", "a.pb.gz", "-o", "b.trace.json", "-o", "b.speedscope.json")
        yield host.folder


def test_report_writes_the_timelines_that_record_does(recorded):
    def jobs(name):
        lengths = Counter()
        for function, tid, _, length in slices((recorded / name).read_text()):
            lengths[tid] += length * (function == "job")
        return +lengths

    def weights(name):
        profiles = json.loads((recorded / name).read_text())["profiles"]
        return {profile["name"]: profile["weights"] for profile in profiles}

    assert len(jobs("a.trace.json")) == 2
    assert jobs("b.trace.json") == pytest.approx(jobs("a.trace.json"), rel=0.01)
    assert weights("b.speedscope.json") == weights("a.speedscope.json")


def test_times_are_small_and_go_pprof_passes_over_them(recorded):
    fields = pprof.Message(gzip.decompress((recorded / "a.pb.gz").read_bytes())).fields
    profile = pprof.read(recorded / "a.pb.gz")
    assert 0 < len(gzip.compress(b"".join(fields.pop(TRACKS)))) < 3 * profile.count

    bare = message(**{f"f{number}": values for number, values in fields.items()})
    (recorded / "bare.pb.gz").write_bytes(gzip.compress(bare))
    assert "job" in go_pprof("-raw", recorded / "a.pb.gz")
    assert go_pprof("-raw", recorded / "a.pb.gz") == go_pprof("-raw", recorded / "bare.pb.gz")


def test_a_stored_file_with_times_opens(report):
    assert trace(report, DATA / "format-1-times.pb.gz") == [
        ("load", 7, 0, 30),
        ("main", 7, 0, 80),
        ("save", 7, 30, 50),
        ("send", 8, 20, 40),
    ]


def test_filters_and_conversion_keep_the_times_of_what_they_keep(report):
    report(DATA / "format-1-times.pb.gz", "--focus", "save", "-o", "kept.pb.gz")
    direct = trace(report, DATA / "format-1-times.pb.gz", "--focus", "save")

    assert direct == [("main", 7, 30, 50), ("save", 7, 30, 50)]
    assert trace(report, "kept.pb.gz") == [("main", 7, 0, 50), ("save", 7, 0, 50)]
    speedscope = report(DATA / "format-1-times.pb.gz", "--focus", "send", "--format", "speedscope")
    assert [p["weights"] for p in json.loads(speedscope.stdout)["profiles"]] == [[40_000_000]]


def test_a_thread_goes_on_into_the_next_profile_of_its_own_host(report, tmp_path):
    Stored(seconds=1).then(100, "long").write(tmp_path / "a.pb.gz")
    Stored(START + 1, seconds=1).then(50, "long").write(tmp_path / "b.pb.gz")
    elsewhere = Stored(START + 1, seconds=1, comments={"host": "web-8"})
    elsewhere.then(50, "long").write(tmp_path / "c.pb.gz")

    assert trace(report, "a.pb.gz", "b.pb.gz") == [("long", 7, 0, 1500)]
    for inputs in ("a.pb.gz", "c.pb.gz"), ("b.pb.gz", "a.pb.gz"):
        first, second = trace(report, *inputs)
        assert first[1] != second[1]
        assert {first[2:], second[2:]} == {(0, 1000), (1000, 500)}


def test_what_has_no_times_works_and_says_so_where_they_are_needed(report, tmp_path):
    Stored().then(5, "timed").write(tmp_path / "timed.pb.gz")
    Stored(hz=50).then(5, "slow").write(tmp_path / "slow.pb.gz")
    Stored().add(5, "plain").write(tmp_path / "plain.pb.gz")

    report("timed.pb.gz", "plain.pb.gz", "-o", "both.pb.gz")
    assert report.stacks("both.pb.gz").keys() == {"timed (srv/app.py:1)", "plain (srv/app.py:1)"}
    for inputs, reason in [
        (["both.pb.gz"], "which both.pb.gz lacks"),
        (["timed.pb.gz", "plain.pb.gz"], "which plain.pb.gz lacks"),
        (["timed.pb.gz", "slow.pb.gz"], "different rates"),
        (["timed.pb.gz", "--diff", "timed.pb.gz"], "cannot hold a comparison"),
    ]:
        assert reason in report.error(*inputs, "-o", "a.trace.json", status=2)


@pytest.mark.parametrize("moment", [(9, 1, 1), (9, 0, 1), (9, 0, 0), (-(2**62), 0, 1)])
def test_times_that_do_not_fit_their_samples_are_refused(report, tmp_path, moment):
    stored = Stored().then(5, "f")
    stored.tracks[7, 7, None].append(moment)
    stored.write(tmp_path / "a.pb.gz")

    assert "its times don't fit" in report.error("a.pb.gz", "--format", "trace")


def test_the_daemon_stores_times_when_told_to(host):
    daemon = Daemon(host, times="yes", mode="wall", frequency=99)
    job = host.run(DEBIAN, "-c", "import time\ndef job(): time.sleep(1.5)\njob()")
    daemon.stop()
    text = host.run(host.brood, "report", daemon.folder, "--format", "trace").stdout

    (tid, length), *others = ((tid, dur) for name, tid, _, dur in slices(text) if name == "job")
    assert tid == job.pid
    with statistical:
        assert not others
        assert length / 1e6 == pytest.approx(1.5, rel=0.1)


def test_a_thread_that_has_lost_its_id_is_not_taken_for_the_main_one(report, tmp_path):
    stored = Stored()
    stored.then(5, "serve")
    stored.then(2, "end", tid=0)
    stored.write(tmp_path / "ended.pb.gz")

    tids = {name: tid for name, tid, *_ in trace(report, tmp_path / "ended.pb.gz")}

    assert tids["serve"] == 7
    assert tids["end"] not in {0, 7}
