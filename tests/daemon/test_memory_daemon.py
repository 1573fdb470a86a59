"""`daemon --memory`: a second folder of profiles, through reloads."""

import json
import shutil

import pytest
from daemons import Daemon, profiles_in

from harness.interpreters import DEBIAN
from harness.process import eventually

MIB = 2**20


def report(host, *arguments):
    return json.loads(host.run(host.brood, "report", *arguments, "--format=json").stdout)


def test_memory_is_turned_on_and_off_by_reloads_and_stays_a_level(host):
    holder = host.start(DEBIAN, "holding.py", "pause", "large_array", "pause").wait_for_line(
        "ready"
    )
    daemon = Daemon(host, pids=holder.pid)
    memory = daemon.folder / "memory"
    assert not memory.exists()

    assert daemon.reload(memory="yes")
    holder.tell().wait_until(lambda: holder.stdout.count("ready") == 2)
    eventually(lambda: daemon.metrics()["attributed_memory_bytes"] > 46 * MIB)
    shutil.move(memory, host.folder / "moved")
    eventually(lambda: len(profiles_in(memory)) >= 2)
    accounted = daemon.metrics()["accounted_memory_bytes"]
    assert daemon.reload(memory="no")
    eventually(lambda: daemon.metrics()["accounted_memory_bytes"] == 0)
    written = len(profiles_in(memory))
    timed = daemon.stop()

    assert len(profiles_in(memory)) == written
    assert {profile.sample_types[1] for profile in timed} == {("cpu", "nanoseconds")}
    assert report(host, daemon.folder)["measure"] == "cpu"
    answer = report(host, memory)
    largest = answer["functions"][0]
    assert (largest["name"], largest["self"]) == ("large_array", pytest.approx(48 * MIB, rel=0.03))
    assert answer["total"] == pytest.approx(accounted, rel=0.03)


def test_a_subfolder_that_cannot_be_made_refuses_the_start(host):
    (host.folder / "out").mkdir()
    (host.folder / "out/memory").touch()
    brood = host.run(host.brood, "daemon", "--output-dir=out", env={"BROOD_MEMORY": "1"}, status=1)
    assert "cannot write to out/memory: Not a directory" in brood.stderr
