"""The image, built and run by the manual's own commands, and the DaemonSet's pod."""

import json
import os
import re
import shlex
import subprocess
from contextlib import closing

import pytest
from checks import assert_all_time, release
from daemons import joined, profiles_in
from engines import BED, Podman, isolated_host
from receiver import PATHS, Receiver

from harness import beds
from harness.host import HZ
from harness.interpreters import DEBIAN
from harness.process import output_of

PROJECT = beds.TESTS.parent
pytestmark = pytest.mark.timeout(1200)

# The tests' Podman has no networks of its own.
SETTINGS = f"""
[containers]
netns = "host"
log_driver = "k8s-file"
apparmor_profile = "unconfined"
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
init_path = "{BED}/bin/catatonit"
env = ["BROOD_FREQUENCY={HZ}"]
[engine]
helper_binaries_dir = ["{BED}/bin"]
"""


def documented(start):
    [command] = re.findall(rf"^{start}.*", (PROJECT / "docs/operating.md").read_text(), re.M)
    return command


def shell(podman, command):
    """Where `podman` is the test's own."""
    script = f'podman() {{ {shlex.join(map(str, podman.client))} "$@"; }}; cd {PROJECT}; {command}'
    process = podman.host.start("bash", "-c", script, env=podman.env, stdout=subprocess.DEVNULL)
    process.popen.wait(1000)
    process.finish()


@pytest.fixture(scope="module")
def podman():
    base = beds.BEDS / "roots/bookworm.tar"
    beds.require(base.exists(), "a bare Debian 12", "run `sudo make test-packages`")
    with isolated_host() as host:
        podman = Podman(host, rootless=False)
        (host.folder / "containers.conf").write_text(SETTINGS)
        podman.env |= {name: value for name, value in os.environ.items() if "proxy" in name.lower()}
        podman.env["CONTAINERS_CONF"] = str(host.folder / "containers.conf")
        podman.run("import", base, "docker.io/library/debian:12-slim")
        shell(podman, documented("podman build"))
        yield podman


def profile_a_sibling(podman, profiler, name):
    """Returns the workload, and the profiles that the container of that name has stored."""
    podman.start("logs", "--follow", profiler).wait_for_sampling()
    workload = podman.waiting(name, seconds=0.5)
    release(workload)
    podman.run("stop", "--time=90", profiler)
    podman.host.run("mv", "/var/lib/brood", name)
    return workload, joined(profiles_in(podman.host.folder / name))


def test_the_documented_command_profiles_a_sibling_on_a_fresh_host(podman):
    shell(podman, documented("mkdir .*podman run"))
    container = podman.run("ps", "--latest", "--quiet").stdout.strip()

    workload, profile = profile_a_sibling(podman, container, "sibling")

    assert_all_time(profile.labelled(container="sibling"), workload)


@pytest.mark.parametrize("protocol", PATHS)
def test_the_daemonsets_pod_stores_and_pushes(podman, protocol):
    folder = podman.host.folder
    to_json = "import json, sys, yaml; print(json.dumps([*yaml.safe_load_all(sys.stdin)]))"
    manifest = (PROJECT / "packaging/daemonset.yaml").read_text()
    _, config_map, daemon_set = json.loads(output_of(DEBIAN, "-c", to_json, input=manifest))
    pod = daemon_set["spec"]["template"] | {"apiVersion": "v1", "kind": "Pod"}
    pod["metadata"]["name"] = protocol
    [secret] = [volume for volume in pod["spec"]["volumes"] if volume.pop("secret", None)]
    secret["hostPath"] = {"path": str(folder)}  # Podman 4.3 fills no optional volume
    (folder / "headers").write_text("X-Scope-OrgID: blue")
    pidns = "host" if pod["spec"]["hostPID"] else "private"  # and it ignores that field
    (folder / "pod.conf").write_text(SETTINGS.replace("netns", f'pidns = "{pidns}"\nnetns'))
    podman.run("tag", "brood", pod["spec"]["containers"][0]["image"])

    with closing(Receiver().listen()) as server:
        settings = config_map["data"]["brood.conf"] + f"frequency = {HZ}\n"
        settings = re.sub(rf"#(push = {protocol}=)\S+", rf"\1{server.url}", settings)
        config_map["data"]["brood.conf"] = settings.replace("#push-headers", "push-headers")
        objects = map(json.dumps, [config_map, pod])
        (folder / "pod.yaml").write_text("\n---\n".join(objects))
        shell(podman, f"CONTAINERS_CONF={folder}/pod.conf podman kube play {folder}/pod.yaml")
        workload, profile = profile_a_sibling(podman, f"{protocol}-brood", f"beside-{protocol}")
    podman.run("kube", "down", "pod.yaml")

    assert_all_time(profile.labelled(container=f"beside-{protocol}"), workload)
    tags = [series.tags for request in server.requests for series in request.series]
    assert any(f"beside-{protocol}" in each.values() for each in tags)
    assert {request.headers["X-Scope-OrgID"] for request in server.requests} == {"blue"}
