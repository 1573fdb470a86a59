"""Pods under Kubernetes' two runtimes."""

import image
import pytest
from checks import assert_all_time, release
from cri import CriContainerd, Crio, Pod
from engines import isolated_host

BUSY = [*image.PYTHON, "/app/busy.py", "0.2"]
WAITING = [*image.PYTHON, "/app/waiting.py", "0.2"]


@pytest.fixture
def host():
    with isolated_host() as host:
        yield host


def places_in(profile):
    labels = (sample.labels for sample in profile.samples if "container" in sample.labels)
    return {
        "/".join(each.get(key, "") for key in ("namespace", "pod", "container")) for each in labels
    }


def test_containerds_own_plug_in(host):
    containerd = CriContainerd(host)
    shop = containerd.run_pod(Pod("prod", "shop-7"))
    api, proxy = containerd.add(shop, "api"), containerd.add(shop, "proxy")
    early, other = (containerd.execute(id, *WAITING).wait_for_line("ready") for id in (api, proxy))
    recording = host.record("--containers", "prod/shop-7/api,mail-.*")
    mail = containerd.run_pod(Pod("ops", "mail-0"))
    sender = containerd.add(mail, "sender", BUSY)
    late = containerd.finished(mail, "sender")
    release(early, other)
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert warning.endswith("Running: prod/shop-7/POD, prod/shop-7/api, prod/shop-7/proxy")
    assert places_in(profile) == {"prod/shop-7/api", "ops/mail-0/POD", "ops/mail-0/sender"}
    assert_all_time(profile.labelled(container_id=api), early)
    assert_all_time(profile.labelled(container_id=sender), late)


@pytest.mark.parametrize("driver", ["systemd", "cgroupfs"])
def test_crio_with_its_storage_elsewhere(host, driver):
    crio = Crio(host)
    host.start_with_pid(5000, "true")
    api = crio.add(Pod("prod", "shop-7", driver), "api")
    visitor = crio.execute(api, *WAITING).wait_for_line("ready")
    host.start_with_pid(1000, "true")  # PIDs have wrapped around, so brood meets the probe first
    crio.start_probe(api)
    recording = host.record("--cgroups", host.cgroups.top)
    sender = crio.add(Pod("ops", "mail-0", driver), "sender", BUSY)
    late = crio.finished(sender)
    release(visitor)
    profile = recording.stop()

    assert places_in(profile) == {"prod/shop-7/api", "ops/mail-0/sender"}
    assert profile.losses["container_name"] == 0
    in_sender = profile.labelled(container_id=sender.id)
    assert "conmon" in profile.label_values("process") - in_sender.label_values("process")
    if driver == "systemd":
        assert in_sender.label_values("unit") == {f"crio-{sender.id}.scope"}
    assert_all_time(profile.labelled(container_id=api.id), visitor)
    assert_all_time(in_sender, late)
