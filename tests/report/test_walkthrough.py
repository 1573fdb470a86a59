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
from report.answers import Answer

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
        for path in [b"/basket", b"/products/sku-7"] * 5:
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(f"{host.folder}/shop/{release}.socket")
                client.sendall(b"GET %s HTTP/1.0\r\n\r\n" % path)
                assert client.makefile("rb").read().split()[1] == b"200"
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
    containers, routes, changes, code, lines, _ = map(Answer, output.split("====\n"))

    assert "web" in [row.text for row in containers.groups("Container")]
    assert routes.groups("Route")[0].text == "/basket"
    assert "price_ignoring_case" in [text.split()[0] for text in code.heaviest_path]
    hottest = re.search(r"Hottest, .*?: line (\d+)", lines.text)[1]
    assert re.search(rf"s +{hottest} +if known.lower", lines.text)
    assert all(answer.fits_a_screen() for answer in (containers, routes, code, lines))
    assert "scaled to the same duration" in (host.folder / "regression.html").read_text()
    assert '"slices":[[' in (host.folder / "web.html").read_text()
    with statistical:
        assert re.search(r"Functions that grew.*\n.*  price_ignoring_case \(shop/", changes.text)
