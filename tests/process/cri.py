"""Pods as a kubelet asks for them: of containerd's CRI plug-in, and of a stand-in for CRI-O."""

import json
import secrets
import uuid
from dataclasses import dataclass
from types import SimpleNamespace

import image
from engines import BED, IMAGE, Containerd, Engine

from harness.process import eventually

PAUSE = [*image.PYTHON, "-c", "import time; time.sleep(1e6)"]

# The node's network, which needs no CNI plug-in, and PIDs of its own for each container.
NAMESPACES = {1: 2, 2: 1}


@dataclass
class Pod:
    namespace: str
    name: str
    driver: str = "cgroupfs"

    def __post_init__(self):
        self.uid = str(uuid.uuid4())
        self.labels = {"pod.name": self.name, "pod.namespace": self.namespace, "pod.uid": self.uid}

    @property
    def cgroup(self):
        if self.driver == "cgroupfs":
            return f"kubepods/burstable/pod{self.uid}"
        own = f"kubepods-burstable-pod{self.uid.replace('-', '_')}.slice"
        return f"kubepods.slice/kubepods-burstable.slice/{own}"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def encode(field, value):
    """Protobuf, with a dictionary by field number for a message."""
    match value:
        case int():
            return varint(field << 3) + varint(value)
        case list():
            return b"".join(encode(field, item) for item in value)
    data = message(value) if isinstance(value, dict) else value.encode()
    return varint(field << 3 | 2) + varint(len(data)) + data


def message(fields):
    return b"".join(encode(*field) for field in fields.items())


def logged(log):
    """Waits for a workload's report in a log of the kubelet's format."""
    eventually(lambda: log.exists() and log.read_text().endswith("}\n"))
    return SimpleNamespace(reports=[json.loads(log.read_text().partition(" stdout F ")[2])])


class CriContainerd(Containerd):
    """The field numbers are those of Kubernetes' runtime.v1."""

    SETTINGS = f"""
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{IMAGE}:latest"
        stream_server_address = "0.0.0.0"
        containerd.snapshotter = "native"
        disable_apparmor = true
        restrict_oom_score_adj = true
    """

    def __init__(self, host):
        super().__init__(host)
        archive = image.archive(self.root, f"{IMAGE}:latest", PAUSE)
        self.run("images", "import", "--snapshotter=native", archive)
        eventually(lambda: IMAGE.encode() in self.call("ImageService/ListImages", {}))

    def call(self, method, request):
        body, folder = message(request), self.host.folder
        (folder / "request").write_bytes(bytes(1) + len(body).to_bytes(4) + body)
        curl = f"""
            curl --silent --http2-prior-knowledge --unix-socket {self.SOCKET} --dump-header -
            --header content-type:application/grpc --data-binary @request --output reply
            http://localhost/runtime.v1.{method}
        """
        headers = self.host.run(*curl.split()).stdout
        assert "grpc-status: 0" in headers, headers
        return (folder / "reply").read_bytes()

    def create(self, method, request):
        return self.call(f"RuntimeService/{method}", request)[-64:].decode()

    def run_pod(self, pod):
        pod.config = {
            1: {1: pod.name, 2: pod.uid, 3: pod.namespace},
            3: str(self.host.folder / pod.uid),
            8: {1: f"{self.host.cgroups.top}/{pod.cgroup}", 2: {1: NAMESPACES}},
        }
        pod.id = self.create("RunPodSandbox", {1: pod.config})
        return pod

    def add(self, pod, name, command=PAUSE):
        config = {1: {1: name}, 2: {1: IMAGE}, 3: command, 11: name, 15: {2: {3: NAMESPACES}}}
        id = self.create("CreateContainer", {1: pod.id, 2: config, 3: pod.config})
        self.call("RuntimeService/StartContainer", {1: id})
        return id

    def finished(self, pod, name):
        return logged(self.host.folder / pod.uid / name)

    def execute(self, id, *command):
        return self.start("tasks", "exec", f"--exec-id={secrets.token_hex(4)}", id, *command)


class Crio(Engine):
    """Debian has no CRI-O. This starts the real conmon and runc as its source does.

    There is no systemd here, so runc itself makes the cgroups that systemd would.
    """

    STORAGE = "/opt/crio/overlay-containers"

    def __init__(self, host):
        super().__init__(host)
        self.client = [BED / "bin/runc", "--root=/run/runc"]
        host.run(*self.client, "spec", env=self.env)
        self.spec = json.loads((host.folder / "config.json").read_text())

    def conmon(self, container, cgroup, options):
        words = f"""
            -c {container.id} -n {container.name} -r {self.client[0]} --runtime-arg {self.client[1]}
            --socket-dir-path /run --log-level error {options}
        """
        enter = self.host.cgroups.enter(cgroup)
        return self.host.start(*enter, BED / "bin/conmon", *words.split(), env=self.env)

    def add(self, pod, name, command=PAUSE):
        id, ending = secrets.token_hex(32), ".scope" * (pod.driver == "systemd")
        container = SimpleNamespace(
            id=id, name=f"k8s_{name}_{pod.name}_{pod.namespace}_{pod.uid}_0"
        )
        labels = pod.labels | {"container.name": name, "cri-o.Name": container.name}
        container.process = self.spec["process"] | {"terminal": False, "args": command}
        spec = self.spec | {
            "root": {"path": str(self.root)},
            "process": container.process,
            "annotations": {f"io.kubernetes.{key}": text for key, text in labels.items()},
        }
        spec["linux"]["cgroupsPath"] = f"{self.host.cgroups.top}/{pod.cgroup}/crio-{id}{ending}"

        bundle = f"{self.STORAGE}/{id}/userdata"
        self.host.run("mkdir", "-p", bundle)
        self.host.start("tee", f"{bundle}/config.json").tell(json.dumps(spec)).finish()
        files = f"-b {bundle} -p {bundle}/pidfile -l {self.host.folder}/{id}.log -u {id}"
        self.conmon(container, f"{pod.cgroup}/crio-conmon-{id}{ending}", files).finish()
        eventually(lambda: self.start("start", id).finish(None).status == 0)
        return container

    def finished(self, container):
        return logged(self.host.folder / f"{container.id}.log")

    def execute(self, container, *command):
        """As for `kubectl exec`: without conmon."""
        return self.start("exec", container.id, *command)

    def start_probe(self, container):
        """Its conmon stays in CRI-O's own cgroup, and is told of no bundle."""
        probe = self.host.folder / "probe"
        probe.write_text(json.dumps(container.process | {"args": PAUSE}))
        options = f"-e --sync -p {probe}.pid -l {probe}.log --exec-process-spec {probe}"
        self.conmon(container, "system.slice/crio.service", options)
        eventually(probe.with_suffix(".pid").exists)
