"""Containers known only from CRI-O's files, which may be late, bad or absent."""

import json
import secrets

import pytest
from checks import assert_accounted, assert_all_time, release
from engines import isolated_host

from harness.interpreters import DEBIAN
from harness.retake import statistical


@pytest.fixture(scope="module")
def host():
    with isolated_host() as host:
        yield host


class Container:
    def __init__(self, host):
        self.host, self.id = host, secrets.token_hex(32)
        self.enter = host.cgroups.enter(f"kubepods.slice/crio-{self.id}.scope/container")
        folder = f"/run/containers/storage/overlay-containers/{self.id}/userdata"
        self.config = f"{folder}/config.json"
        host.run("mkdir", "-p", folder)

    def name(self, name):
        names = {"container.name": name, "pod.name": "shop-7", "pod.namespace": "prod"}
        config = {"annotations": {f"io.kubernetes.{key}": text for key, text in names.items()}}
        self.host.start("tee", self.config).tell(json.dumps(config)).finish()
        return self

    def start(self, script):
        return self.host.start(*self.enter, DEBIAN, "-S", script, 0.15)


def test_samples_are_held_until_the_name_is_known(host):
    wanted, other = Container(host), Container(host)
    keeper = Container(host).name("keeper").start("waiting.py").wait_for_line("ready")
    recording = host.record("--containers", "api,keeper")
    first = wanted.start("busy.py").finish()
    wanted.name("api")
    other.start("busy.py").finish()
    other.name("proxy")
    release(keeper)
    profile = recording.stop()

    assert profile.label_values("container") == {"api", "keeper"}
    assert_all_time(profile.labelled(container="api", pod="shop-7", namespace="prod"), first)
    assert_accounted(profile)
    assert profile.losses["container_name"] == 0


def test_without_a_name_there_is_the_id_and_a_count(host):
    by_id, lost = Container(host), Container(host)
    host.run("mkfifo", by_id.config)
    host.run("ln", "-s", "/dev/zero", lost.config)
    workload = by_id.start("waiting.py").wait_for_line("ready")
    recording = host.record("--containers", f"{by_id.id},api")
    release(workload, lost.start("busy.py"))
    profile = recording.stop()

    assert profile.label_values("container") == {by_id.id[:12]}
    assert_all_time(profile, workload)
    with statistical:
        assert profile.losses["container_name"] > 1.3 * profile.count


def test_a_name_stays_text(host):
    workload = Container(host).name("a;b\n\x1b[2J名").start("waiting.py").wait_for_line("ready")
    recording = host.record("--containers", "absent", "--cgroups", host.cgroups.top)
    release(workload)

    assert recording.stop().label_values("container") == {"a:b\ufffd\ufffd[2J名"}
    assert "\x1b" not in recording.brood.stderr
    assert "prod/shop-7/a;b" in recording.brood.stderr
