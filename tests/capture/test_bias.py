"""What the sampler's rhythm and brood's own place on a CPU must not do to the numbers.

These are the quick forms of tests/bench/bias.py.
"""

import os

import pytest

from harness import beds
from harness.host import FAVOURED, Recording
from harness.interpreters import DEBIAN
from harness.retake import statistical

ONE_CPU = ("taskset", "-c", max(os.sched_getaffinity(0)))


def real_time(priority):
    return ("chrt", "--fifo", priority)


def record_on_one_cpu(host, *options, hz, priority=FAVOURED):
    output = host.folder / "profile.pb.gz"
    brood = host.start(*ONE_CPU, *priority, host.brood, "record", "-F", hz, "-o", output, *options)
    recording = Recording(brood.wait_for_sampling(), output)
    host.introduce(DEBIAN)
    return recording


@pytest.mark.parametrize("mode", ["cpu", "gil", "wall"])
def test_work_at_the_very_rate_of_sampling_does_not_keep_step(host, mode):
    recording = record_on_one_cpu(host, "--mode", mode, hz=200)
    (report,) = host.run(*ONE_CPU, "nice", "-n", -15, DEBIAN, "clockwork.py", 200, 3).reports
    running = recording.stop().where(lambda s: s.labels.get("state", "running") == "running")

    found = {job: running.under(job).seconds for job in report["spent"]}
    assert len(found) == 10
    with statistical:
        assert found == pytest.approx(report["spent"], rel=0.4)
        assert sum(found.values()) == pytest.approx(sum(report["spent"].values()), rel=0.1)


@pytest.mark.parametrize("priority", [3, 2, 1], ids=["above", "level", "below"])
def test_a_short_wait_after_work_on_broods_cpu_gets_its_own_time(host, priority):
    """Both run in real time, so that nothing else on the machine comes between them."""
    allowed = host.run(*real_time(1), "true", status=None).status == 0
    beds.require(allowed, "real-time scheduling", "give this cgroup a real-time share")
    recording = record_on_one_cpu(host, "--mode", "wall", hz=499, priority=real_time(2))
    workload = (DEBIAN, "short_wait.py", 5, "work=3", "cache=1", "database=4")
    (report,) = host.run(*ONE_CPU, *real_time(priority), *workload).reports
    profile = recording.stop()

    found = {step: profile.under(step).seconds for step in report["spent"]}
    assert len(found) == 3
    with statistical:
        assert found == pytest.approx(report["spent"], rel=0.2)
        assert sum(found.values()) == pytest.approx(sum(report["spent"].values()), rel=0.05)
