"""Real container engines on a test's own host, with their own sockets, roots and cgroups."""

import os
from contextlib import contextmanager

import image
from cgroups import main_hierarchy, own_cgroups

from harness import beds
from harness.host import AS_NOBODY, ENVIRONMENT, NOBODY, Host

BED = beds.BEDS / "engines"
IMAGE = "localhost/app"

# Whatever an engine writes outside its root stays in the host's mount namespace.
ISOLATE = """
for folder in /run /opt /var/lib /var/cache/ldconfig /dev/shm; do
    mount -t tmpfs tmpfs $folder
done
mkdir -p /run/etc/upper /run/etc/work
mount -t overlay overlay -o lowerdir=/etc,upperdir=/run/etc/upper,workdir=/run/etc/work /etc
rm -rf /etc/containers /etc/docker /etc/containerd
mkdir /etc/containers
echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
"""


@contextmanager
def isolated_host():
    beds.require(os.geteuid() == 0, "root", "run `sudo make test`")
    with own_cgroups() as cgroups, Host() as host:
        host.run("sh", "-ec", ISOLATE)
        host.cgroups = cgroups
        yield host


class Engine:
    """`client` starts each command. Storage is below /opt, where no engine has it by default."""

    def __init__(self, host):
        beds.require((BED / ".ready").exists(), "Docker, Podman and containerd")
        main_hierarchy()
        self.host = host
        self.root = host.folder / "image"
        self.env = {"PATH": f"{BED}/bin:{ENVIRONMENT['PATH']}"}
        host.run("ldconfig", "-X", BED / "lib")
        if not self.root.exists():  # else another engine on this host has made it
            image.build(self.root)

    def start(self, *words):
        return self.host.start(*self.client, *words, env=self.env)

    def run(self, *words):
        return self.start(*words).finish()

    def serve(self, ready, *command):
        """Starts a daemon, in a network of its own, and waits until its log has that text."""
        daemon = self.host.start("unshare", "--net", *command, env=self.env)
        daemon.wait_until(lambda: ready in daemon.stderr)
        daemon.discard_output()

    def container(self, name, script, *arguments, options=()):
        """Starts a workload in a new container."""
        command = [*image.PYTHON, f"/app/{script}", *arguments]
        return self.start(*self.run_words(name, options), *command)

    def waiting(self, name, seconds=0.25, **options):
        return self.container(name, "waiting.py", seconds, **options).wait_for_line("ready")


class Docker(Engine):
    def __init__(self, host):
        super().__init__(host)
        socket = "unix:///opt/docker.socket"
        self.client = [BED / "bin/docker", "--config=/opt/client", f"--host={socket}"]
        options = f"""
            --host={socket} --data-root=/opt/data --exec-root=/opt/exec --pidfile=/opt/pid
            --bridge=none --iptables=false --ip-forward=false --ip-masq=false --log-level=info
            --exec-opt=native.cgroupdriver=cgroupfs --cgroup-parent={host.cgroups.top}
        """
        self.serve("API listen on", BED / "bin/dockerd", *options.split())
        self.run("import", self.root.with_suffix(".tar"), IMAGE)

    def run_words(self, name, options):
        unconfined = "--security-opt=apparmor=unconfined"
        return ["run", "-i", "--network=host", unconfined, f"--name={name}", *options, IMAGE]


class Podman(Engine):
    def __init__(self, host, rootless):
        super().__init__(host)
        home = "/opt/rootless" if rootless else "/opt/rootful"
        owner = NOBODY if rootless else 0
        host.run("install", "--directory", "--mode=700", f"--owner={owner}", home)
        self.env |= {"HOME": home, "XDG_RUNTIME_DIR": home}
        self.placement = [] if rootless else [f"--cgroup-parent={host.cgroups.top}"]
        options = f"""
            --root={home}/data --runroot={home}/run --tmpdir={home}/tmp --storage-driver=vfs
            --runtime={BED}/bin/runc --conmon={BED}/bin/conmon
            --cgroup-manager=cgroupfs --events-backend=none
        """
        self.client = [*(AS_NOBODY if rootless else []), BED / "bin/podman", *options.split()]
        self.run("import", self.root.with_suffix(".tar"), IMAGE)

    def run_words(self, name, options):
        usual = """
            -i --pull=never --network=none --log-driver=none --security-opt=apparmor=unconfined
            --ulimit=nofile=1024:1024 --ulimit=nproc=1024:1024
        """
        return ["run", *usual.split(), *self.placement, f"--name={name}", *options, IMAGE]


class Containerd(Engine):
    SOCKET = "/opt/containerd.socket"
    SETTINGS = 'disabled_plugins = ["io.containerd.grpc.v1.cri"]'

    def __init__(self, host):
        super().__init__(host)
        self.client = [BED / "bin/ctr", f"--address={self.SOCKET}", "--namespace=k8s.io"]
        config = host.folder / "containerd.toml"
        config.write_text(f"version = 2\n{self.SETTINGS}\n")
        options = ["--root=/opt/data", "--state=/opt/state", f"--address={self.SOCKET}"]
        self.serve("successfully booted", BED / "bin/containerd", f"--config={config}", *options)

    def run_words(self, name, options):
        cgroup = f"--cgroup={self.host.cgroups.top}/{name}"
        return ["run", "--rm", "--rootfs", cgroup, *options, self.root, name]
