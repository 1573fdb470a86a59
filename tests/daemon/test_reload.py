"""SIGHUP: the new settings apply, or the old ones stay; either way each sample counts once."""

from itertools import pairwise

import pytest
from daemons import Daemon, joined, profiles_in

from harness.host import HZ
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.retake import statistical


def start_steady(host):
    return host.start(DEBIAN, "steady.py").wait_for_line("ready")


def assert_gapless(profiles):
    assert len(profiles) > 1
    for earlier, later in pairwise(profiles):
        assert later.start_ns == pytest.approx(earlier.start_ns + earlier.duration_ns, abs=1e6)


def test_no_sample_is_lost_or_doubled_when_rate_selection_and_folder_change(host):
    daemon = Daemon(host, frequency=HZ)
    host.introduce(DEBIAN)
    workload = start_steady(host)
    elsewhere = host.folder / "elsewhere"

    assert daemon.reload(frequency=2999)
    assert daemon.reload(pids=workload.pid)
    assert daemon.reload(output_dir=elsewhere, interval="1h")
    assert not daemon.reload(frequency=0)
    assert daemon.reload(pids=None, frequency=3999)
    workload.tell().finish()
    profiles = daemon.stop() + profiles_in(elsewhere)

    assert_gapless(profiles)
    assert {round(1e9 / profile.period) for profile in profiles} == {HZ, 2999, 3999}
    Ledger(joined(profiles), workload.reports).assert_each_within(0.02)


def test_waiting_time_too_is_counted_once(host):
    sleeper = host.start(DEBIAN, "waiting.py", 0).wait_for_line("ready")
    daemon = Daemon(host, mode="wall", frequency=499, pids=sleeper.pid)

    assert daemon.reload(frequency=299)
    daemon.wait_for_profiles(2)
    profiles = daemon.stop()

    watched = sum(profile.duration_ns for profile in profiles) / 1e9
    assert watched >= 1
    with statistical:
        assert joined(profiles).under("pause").seconds == pytest.approx(watched, rel=0.1)


def test_a_new_selection_applies(host):
    first, second = (host.start(DEBIAN, "waiting.py", 0.2).wait_for_line("ready") for _ in "12")
    daemon = Daemon(host, frequency=HZ, pids=first.pid)

    assert daemon.reload(pids=second.pid)
    for workload in (first, second):
        workload.tell().finish()

    assert joined(daemon.stop()).under("after_waiting").label_values("pid") == {second.pid}


def test_settings_that_are_not_about_sampling_leave_it_alone(host):
    daemon = Daemon(host, interval="1h")

    assert daemon.reload(interval="1s", formats="folded", output_dir=f"{daemon.folder}/.")
    daemon.wait_for_profiles(1)
    daemon.stop()

    assert daemon.process.stderr.count("sampling every process") == 1
    assert list(daemon.folder.glob("*.folded"))


def test_a_bad_reload_keeps_the_old_settings(host):
    daemon = Daemon(host)
    mistakes = [
        {"frequenzy": 5},
        {"output_dir": "/proc/profiles"},
        {"metrics_file": "/dev/null"},
        {"pids": 4_000_000},
    ]

    for mistake in mistakes:
        assert not daemon.reload(frequency=7, formats="svg", **mistake)
    daemon.wait_for_profiles(2)
    assert daemon.metrics()["last_reload_successful"] == 0
    assert daemon.reload()
    profiles = daemon.stop()

    assert len(daemon.process.messages("error")) == len(mistakes)
    assert daemon.metrics()["last_reload_successful"] == 1
    assert {round(1e9 / profile.period) for profile in profiles} == {19}
    assert not list(daemon.folder.glob("*.svg"))
    assert_gapless(profiles)
