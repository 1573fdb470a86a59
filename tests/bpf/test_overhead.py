"""--max-overhead."""

import os
import re
import signal

import pytest
from costly_programs import start
from daemons import Daemon, joined, profiles_in

from harness.interpreters import DEBIAN
from harness.process import eventually
from harness.retake import statistical


def test_past_the_limit_stacks_go_first_totals_stay_true_and_it_recovers(host):
    """At this rate, what other tests keep the CPUs busy with costs far less than the limit."""
    limit = f"{6 / os.cpu_count():.3g}"
    ring = start(host, DEBIAN, "costly.py", "ring")
    for tid in os.listdir(f"/proc/{ring.popen.pid}/task"):  # its cost grows with its share of a CPU
        os.setpriority(os.PRIO_PROCESS, int(tid), -8)
    daemon = Daemon(host, frequency=249, max_overhead=limit)

    daemon.wait_for_message("one sample stands for")
    eventually(lambda: daemon.metrics()["overhead_sample_weight"] > 1)
    daemon.wait_for_profiles(3)
    ring.signal(signal.SIGKILL).finish(None)
    first, second, *_ = daemon.process.messages("warning")
    assert first.endswith(f"overhead is {limit}%. Until that falls, native stacks are left out")
    assert re.search(r"native stacks are left out, and one sample stands for \d+$", second)

    daemon.wait_for_message("samples in full")
    daemon.wait_for_profiles(2)
    metrics = daemon.metrics()
    [later] = host.run(DEBIAN, "busy.py", 0.2).reports
    profiles = daemon.stop()

    assert (metrics["overhead_shedding"], metrics["overhead_sample_weight"]) == (0, 1)
    assert metrics["kernel_cpu_seconds_total"] > 0
    assert joined(profiles).losses["native_overhead"] > 0
    assert "native_shed" not in joined(profiles).losses
    assert joined(profiles).labelled(pid=later["pid"]).under("__libc_start_main").count > 0
    with statistical:
        accounted = sum(profile.accounted for profile in profiles)
        assert joined(profiles).seconds == pytest.approx(accounted, rel=0.05)


@pytest.mark.parametrize("sampling", [{"mode": "wall"}, {"event": "page-faults", "period": 1}])
def test_wall_time_and_counters_keep_their_totals_too(host, sampling):
    script = "import mmap, truth\nwhile truth.pause():\n m = mmap.mmap(-1, 4096 * 20000)\n"
    script += " m[::4096] = bytes(20000); truth.say('touched')"
    python = host.start(DEBIAN, "-c", script).wait_for_line("ready")
    rate = {"frequency": 999} if "mode" in sampling else {}
    daemon = Daemon(host, pids=python.pid, max_overhead="0.001", **sampling, **rate)

    eventually(lambda: daemon.metrics()["overhead_sample_weight"] >= 16)
    python.tell().wait_for_line("touched")
    daemon.wait_for_profiles(1)
    daemon.stop()

    profiles = profiles_in(daemon.folder)
    expected = sum(p.duration_ns for p in profiles) / 1e9 * 999 if rate else 20000
    with statistical:
        assert joined(profiles).count == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("settings", "limit"),
    [({}, 0.01), ({"frequency": 19}, 0), ({"mode": "cpu"}, 0), ({"max_overhead": "2.5%"}, 0.025)],
)
def test_the_default_is_one_percent_unless_a_rate_or_a_mode_is_chosen(host, settings, limit):
    assert Daemon(host, **settings).metrics()["overhead_limit_ratio"] == limit


@pytest.mark.parametrize("value", ["0", "101", "-1", "0,5", "1e0", "%", "half", "1..5"])
def test_a_wrong_limit_is_refused(host, value):
    daemon = host.run(host.brood, "daemon", f"--max-overhead={value}", "--check-config", status=2)

    assert ("without a comma" if "," in value else "a percentage of all CPUs") in daemon.stderr
