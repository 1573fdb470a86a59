"""containerd, by itself and with pods laid out as its CRI plug-in does it."""

import secrets

import pytest
from checks import assert_all_time, release
from engines import Containerd, isolated_host


@pytest.fixture(scope="module")
def containerd():
    with isolated_host() as host:
        yield Containerd(host)


class Pod:
    """Its containers share the shim of its sandbox."""

    def __init__(self, containerd, namespace, name):
        self.containerd = containerd
        id = secrets.token_hex(32)
        self.cgroup = f"{containerd.host.cgroups.top}/kubepods.slice/kubepods-pod{id[:8]}.slice"
        self.annotations = {"sandbox-id": id, "sandbox-name": name, "sandbox-namespace": namespace}
        self.sandbox = self.start(id, {"container-type": "sandbox"})

    def start(self, id, annotations):
        pairs = (self.annotations | annotations).items()
        options = [f"--annotation=io.kubernetes.cri.{key}={value}" for key, value in pairs]
        options.append(f"--cgroup={self.cgroup}/cri-containerd-{id}.scope")
        return self.containerd.waiting(id, options=options)

    def add(self, name):
        annotations = {"container-type": "container", "container-name": name}
        return self.start(secrets.token_hex(32), annotations)


def test_a_container_that_has_only_the_name_that_ctr_gave_it(containerd):
    early, other = containerd.waiting("early"), containerd.waiting("other")
    recording = containerd.host.record("--containers", "early,late")
    late = containerd.container("late", "busy.py", 0.25).finish()
    release(early, other)
    profile = recording.stop()

    assert profile.label_values("container") == {"early", "late"}
    assert_all_time(profile.labelled(container="early"), early)
    assert_all_time(profile.labelled(container="late"), late)


def test_pods_by_their_name_and_containers_by_their_path(containerd):
    shop = Pod(containerd, "prod", "shop-7")
    api, proxy = shop.add("api"), shop.add("proxy")
    recording = containerd.host.record("--containers", "prod/shop-7/api,mail-.*")
    mail = Pod(containerd, "ops", "mail-0")
    sender = mail.add("sender")
    release(api, proxy, sender)
    release(shop.sandbox, mail.sandbox)
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert warning.endswith("Running: prod/shop-7/POD, prod/shop-7/api, prod/shop-7/proxy")
    assert profile.label_values("container") == {"api", "sender", "POD"}
    assert_all_time(profile.labelled(namespace="prod", pod="shop-7"), api)
    assert_all_time(profile.labelled(namespace="ops", pod="mail-0"), sender, mail.sandbox)
    [unit] = profile.labelled(container="api").label_values("unit")
    assert unit.startswith("cri-containerd-")
