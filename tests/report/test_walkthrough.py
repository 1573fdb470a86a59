"""Runs the commands of docs/walkthrough.md, on a host where a real regression has been deployed."""

import re
import shlex
import shutil
import signal
import socket
import time

import pytest

from harness.beds import TESTS
from harness.process import PATIENCE
from harness.retake import statistical

PAGE = TESTS.parent / "docs" / "walkthrough.md"
INTERVALS = 3


@pytest.fixture
def docker(monkeypatch):
    monkeypatch.syspath_prepend(TESTS / "process")
    import engines

    with engines.isolated_host() as host:
        yield engines.Docker(host)


def stored(host):
    return host.run("ls", "/var/lib/brood").stdout.count("brood-")


def serve(docker, release):
    """Deploys a release, and sends it requests until the daemon has stored a few profiles."""
    host = docker.host
    volumes = ["--volume=/usr:/usr:ro", f"--volume={host.folder}/shop:/srv/shop"]
    command = ["/usr/bin/python3", "/srv/shop/shop.py", f"/srv/shop/{release}.socket", release]
    docker.start(*docker.run_words("web", volumes), *command).wait_for_line("ready")

    enough, deadline = stored(host) + INTERVALS, time.monotonic() + PATIENCE
    while stored(host) < enough:
        assert time.monotonic() < deadline
        for _ in range(10):
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(f"{host.folder}/shop/{release}.socket")
                client.sendall(b"GET /basket HTTP/1.0\r\n\r\n")
                assert client.makefile("rb").read().startswith(b"HTTP/1.0 200")
            time.sleep(0.02)


def test_the_walkthrough_finds_the_regression(docker):
    host = docker.host
    shutil.copytree(TESTS / "report" / "workloads", host.folder / "shop")
    daemon = host.start(host.brood, "daemon", "--interval", "1s", "-F", 499).wait_for_sampling()
    serve(docker, 1)
    docker.run("rm", "--force", "web")
    serve(docker, 2)
    daemon.signal(signal.SIGTERM).finish()

    blocks = re.findall(r"^```sh\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL)
    setting = f'sudo() {{ "$@"; }}; docker() {{ {shlex.join(map(str, docker.client))} "$@"; }}\n'
    environment = docker.env | {"PATH": f"{host.folder}:{docker.env['PATH']}"}
    script = setting + "echo ====\n".join(blocks)
    output = host.run("bash", "-euc", script, env=environment).stdout
    containers, changes, callers, _ = output.split("====\n")

    assert re.search(r"s +web\n", containers)
    with statistical:
        assert re.search(r"Functions that grew\n.*  price_ignoring_case \(shop/shop.py\)", changes)
    assert re.search(r"Shop.do_GET \(shop/shop.py:\d+\)\n(.*\n)?.* price_ignoring_case", callers)
    assert "scaled to the same duration" in (host.folder / "regression.html").read_text()
    assert '"slices":[[' in (host.folder / "web.html").read_text()
