"""--keep, --max-size, --formats and --metrics-file."""

import os
import signal
import subprocess
import time

import pytest
from daemons import Daemon, joined

from harness import beds
from harness.host import HZ, NOBODY, Host
from harness.interpreters import DEBIAN
from harness.retake import statistical

NOW = time.time()


def plant(host, hours_ago, ending=".pb.gz", size=10):
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(NOW - hours_ago * 3600))
    path = host.folder / "profiles" / f"brood-{stamp}{ending}"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(bytes(size))
    return path


def run_once(host, *options):
    return host.run(host.brood, "daemon", "--output-dir", "profiles", "-d", "1ms", *options)


def test_keep_deletes_old_profiles_in_every_format(host):
    old = [plant(host, 50), plant(host, 50, ".html"), plant(host, 50, "-1.pb.gz")]
    young = [plant(host, 46), plant(host, 46, ".folded")]

    run_once(host, "--keep", "2d")

    assert [path.exists() for path in old + young] == [False] * 3 + [True] * 2


def test_the_metrics_count_a_large_folder_that_is_not_listed_each_time(host):
    for minutes in range(1, 641):
        plant(host, minutes / 60)
    daemon = Daemon(host, formats="folded")
    daemon.wait_for_profiles(3)
    daemon.process.signal(signal.SIGTERM).finish()

    files, metrics = [*daemon.folder.glob("brood-*")], daemon.metrics()
    assert metrics["stored_profiles"] == sum(path.name.endswith(".pb.gz") for path in files)
    assert metrics["stored_bytes"] == sum(path.stat().st_size for path in files)


@pytest.mark.parametrize("limit", ["--keep=30", "--keep=6M", "--keep=6m", "--max-size=2000"])
def test_an_ambiguous_limit_spares_what_earlier_runs_stored(host, limit):
    earlier = [plant(host, hours, size=4000) for hours in (100, 2, 1)]

    [warning] = run_once(host, limit).messages("warning")

    assert "is read as" in warning
    assert [path.exists() for path in earlier] == [True] * 3


def test_the_other_limit_still_applies_to_them(host):
    earlier = [plant(host, hours, size=100 << 10) for hours in (3, 2, 1)]

    run_once(host, "--keep=30", "--max-size=250K")
    assert [path.exists() for path in earlier] == [False, True, True]
    run_once(host, "--keep=90m", "--max-size=2000")
    assert [path.exists() for path in earlier] == [False, False, True]


@pytest.mark.parametrize("limit", [{"keep": 1}, {"max_size": 1024}], ids=["keep", "max-size"])
def test_after_a_reload_an_ambiguous_limit_applies_to_later_profiles_only(host, limit):
    daemon = Daemon(host, formats="html")
    daemon.wait_for_profiles(1)
    earlier = {*daemon.folder.glob("brood-*")}

    assert daemon.reload(**limit)
    daemon.wait_for_message("deleted 1 profile")
    daemon.stop()

    assert "is read as" in daemon.process.messages("warning")[0]
    assert set() < earlier <= {*daemon.folder.glob("brood-*")}
    assert daemon.metrics()["stored_profiles"] < daemon.metrics()["profiles_written_total"]


def test_a_reload_that_keeps_an_ambiguous_limit_spares_nothing_more(host):
    daemon = Daemon(host, keep=3)
    daemon.wait_for_profiles(1)
    first = min(daemon.folder.glob("brood-*"))

    assert daemon.reload()

    daemon.wait_for_profiles(4)
    assert not first.exists()


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ("--keep=90m", "for being older than --keep, which is 90 minutes"),
        ("--max-size=150K", "to stay within --max-size, which is 150 KiB"),
    ],
)
@pytest.mark.parametrize(("count", "level"), [(2, ""), (30, "warning: ")])
def test_a_deletion_is_said(host, limit, reason, count, level):
    for hours in range(1, count + 2):
        plant(host, hours, size=100 << 10)
        plant(host, hours, ".folded")

    said = run_once(host, limit).stderr.splitlines()

    assert [line for line in said if "sampling" not in line] == [
        f"brood: {level}deleted {count} profiles in profiles {reason}"
    ]


def test_routine_deletions_are_said_once(host):
    daemon = Daemon(host, formats="html", max_size="1K")
    daemon.wait_for_profiles(2)
    daemon.stop()

    assert daemon.process.stderr.count("deleted") == 1


def test_what_cannot_be_deleted_or_linked_is_said_once_and_still_counted(host):
    old = plant(host, 999)
    host.run("mount", "--bind", old, old)  # in the test's own namespace
    old.with_name("latest.pb.gz").mkdir()

    options = "--output-dir", "profiles", "--interval", "1s", "--metrics-file", "metrics"
    brood = host.run(host.brood, "daemon", "-d", "1.5s", *options)

    deleting, linking = sorted(brood.messages("warning"))
    assert "cannot delete old profiles" in deleting
    assert "cannot link" in linking
    stored = len([*old.parent.glob("brood-*")])
    assert f"brood_stored_profiles {stored}\n" in (host.folder / "metrics").read_text()


def test_max_size_deletes_the_oldest_first(host):
    """The first is older than it looks: it was written before the clock was set back."""
    ages = [(-9, ""), (3, ""), (3, "-2"), (3, "-10"), (1, "")]
    files = [plant(host, hours, f"{clash}.pb.gz", size=100 << 10) for hours, clash in ages]

    run_once(host, "--max-size", "250K")

    assert [path.exists() for path in files] == [False, False, False, True, True]


def test_the_newest_stays_even_if_it_is_too_large(host):
    run_once(host, "--max-size", "1K", "--formats", "html")

    assert (host.folder / "profiles/latest.pb.gz").exists()


def test_the_newest_of_the_last_run_stays_until_there_is_a_newer(host):
    older, newest = plant(host, 999), plant(host, 998)
    newest.with_name("latest.pb.gz").symlink_to(newest.name)

    assert Daemon(host, interval="1h").metrics()["stored_profiles"] == 1
    assert (older.exists(), newest.exists()) == (False, True)


def test_other_files_are_neither_counted_nor_deleted(host):
    own = plant(host, 1)
    endings = [".pb.gz.bak", "-copy.pb.gz", "-01.pb.gz", ".pprof", ".json", ".pb.gz"]
    others = [plant(host, 999, ending, size=1 << 20) for ending in endings]
    os.chown(others[-1], NOBODY, NOBODY)
    for name in ("notes.txt", "brood-baseline.pb.gz", ".brood-push-otlp"):
        others.append(own.with_name(name))
        others[-1].write_bytes(bytes(1 << 20))
    others.append(own.with_name("brood-20010101T000000Z.pb.gz"))
    others[-1].symlink_to(others[0])

    run_once(host, "--max-size", "500K")

    assert [path for path in [own, *others] if not path.exists()] == []


@pytest.fixture(scope="module")
def daemon():
    with Host() as host:
        daemon = Daemon(host, frequency=HZ, formats="folded, HTML")
        host.run(DEBIAN, "busy.py", 0.3)
        daemon.wait_for_profiles(1)
        status = f"/proc/{daemon.process.popen.pid}/stat"
        with open(status) as stat:
            fields = stat.read().split()
        of_children = sum(map(int, fields[15:17])) / os.sysconf("SC_CLK_TCK")
        daemon.cpu_seconds = daemon.process.cpu_seconds() + of_children
        daemon.resident_bytes = int(fields[23]) * os.sysconf("SC_PAGE_SIZE")
        daemon.running_metrics = daemon.metrics()
        daemon.profiles = daemon.stop()
        yield daemon


def test_other_formats_lie_beside_each_profile(daemon):
    stems = [path.name.removesuffix(".pb.gz") for path in daemon.folder.glob("brood-*.pb.gz")]
    folded = "".join((daemon.folder / f"{stem}.folded").read_text() for stem in stems)
    counted = sum(int(line.split()[-1]) for line in folded.splitlines())

    assert len(stems) >= 2
    assert counted == joined(daemon.profiles).count > 0
    assert all("<html" in (daemon.folder / f"{stem}.html").read_text() for stem in stems)


def test_it_is_quiet_when_all_is_well(daemon):
    assert daemon.process.stderr == f"brood: sampling every process at {HZ} Hz\n"


def test_promtool_accepts_the_metrics(daemon):
    promtool = beds.BEDS / "promtool/promtool"
    beds.require(promtool.exists(), "promtool")

    subprocess.run(
        [promtool, "check", "metrics"], input=daemon.metrics_file.read_bytes(), check=True
    )


def test_the_metrics_agree_with_the_files(daemon):
    metrics, profiles = daemon.metrics(), daemon.profiles
    losses = {name.split('"')[1]: count for name, count in metrics.items() if "{" in name}

    assert metrics["samples_total"] == joined(profiles).count > 0
    assert metrics["profiles_written_total"] == metrics["stored_profiles"] == len(profiles)
    assert metrics["stored_bytes"] == sum(p.stat().st_size for p in daemon.folder.glob("brood-*"))
    assert losses.keys() >= {"ring_full", "unwritten"}
    assert losses == {reason: sum(p.losses[reason] for p in profiles) for reason in losses}
    with statistical:
        assert metrics["samples_total"] > 1000


def test_the_metrics_agree_with_the_kernel(daemon):
    metrics = daemon.running_metrics

    assert metrics["cpu_seconds_total"] > 0
    with statistical:  # they are read a moment apart
        assert metrics["cpu_seconds_total"] == pytest.approx(daemon.cpu_seconds, rel=0.2, abs=0.05)
        assert metrics["resident_memory_bytes"] == pytest.approx(daemon.resident_bytes, rel=0.2)


def test_only_the_metrics_are_for_other_users(daemon):
    assert daemon.folder.stat().st_mode & 0o777 == 0o700
    assert {path.stat().st_mode & 0o777 for path in daemon.folder.iterdir()} == {0o600}
    assert daemon.metrics_file.stat().st_mode & 0o777 == 0o644
