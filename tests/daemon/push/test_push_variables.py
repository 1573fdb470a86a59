"""OpenTelemetry's environment variables, beside brood's own settings."""

import subprocess

import pytest
import stored
from certificates import make_certificate
from daemon_state import IDLE, warning
from receiver import HANG, PATHS, Answer

from harness import beds

SECRET = "hunter2-0123456789abcdef"
BASE, OTHER = "http://127.0.0.1:1", "http://127.0.0.1:2"
PATH = PATHS["otlp"]


def exporter(**options):
    return {f"OTEL_EXPORTER_OTLP_{name.upper()}": str(value) for name, value in options.items()}


def check_config(env, options=""):
    """The servers' URLs, and all that is said. Nothing is sent."""
    command = [beds.BROOD, "daemon", "--check-config", "--config=/dev/null", *options.split()]
    said = subprocess.run(command, env=env, check=True, capture_output=True, text=True).stderr
    return [line.split()[-1] for line in said.splitlines() if line.startswith("# push:")], said


@pytest.mark.parametrize(
    ("env", "options", "urls"),
    [
        (exporter(endpoint=f"{BASE}/a/"), "", [f"{BASE}/a{PATH}"]),
        (exporter(endpoint=f'"{BASE}"\r'), "--push otlp", [BASE + PATH]),
        (exporter(endpoint=BASE, profiles_endpoint=f"{OTHER}/b"), "", [f"{OTHER}/b"]),
        (exporter(endpoint=BASE), f"--push otlp={OTHER}", [OTHER + PATH]),
        (exporter(endpoint=BASE), f"--push pyroscope={OTHER}", [OTHER + PATHS["pyroscope"]]),
        (exporter(endpoint=BASE), "--push none", []),
        (exporter(endpoint="", traces_endpoint=BASE), "", []),
        ({}, "--push otlp", ["http://localhost:4318" + PATH]),
    ],
)
def test_where_profiles_go(env, options, urls):
    found, said = check_config(env, options)

    assert found == urls
    assert "warning" not in said


@pytest.mark.parametrize(
    ("env", "advice", "sends"),
    [
        (exporter(endpoint=f"https://me:{SECRET}@127.0.0.1"), "--push-headers", False),
        (exporter(endpoint="127.0.0.1:4318"), "https://HOST:PORT", False),
        (exporter(protocol="grpc"), "4318", False),
        (exporter(headers=f"Authorization: {SECRET}"), "NAME=VALUE", True),
        (exporter(headers=f"a={SECRET}%0D%0AHost: b"), "NAME=VALUE", True),
        (exporter(timeout="10s"), "milliseconds", True),
        (exporter(compression="zstd"), "gzip or none", True),
        ({"OTEL_RESOURCE_ATTRIBUTES": "a=b,c"}, "NAME=VALUE", True),
        ({"OTEL_RESOURCE_ATTRIBUTES": "a=b%00c"}, "NAME=VALUE", True),
    ],
)
def test_a_wrong_variable_gets_a_warning_and_stops_nothing(env, advice, sends):
    found, said = check_config(exporter(endpoint=BASE) | env)

    [complaint] = [line for line in said.splitlines() if "warning" in line]
    assert advice in complaint
    assert bool(found) == sends
    assert SECRET not in said


def test_the_variables_alone_are_enough(host, daemon, folder, receiver):
    ca, client = make_certificate(host.folder / "ca"), make_certificate(host.folder / "client")
    server = receiver(Answer(HANG), certificate=ca, clients=client).listen()
    stored.leave(folder, "otlp")
    env = exporter(
        endpoint=server.url,
        certificate=ca,
        client_certificate=client,
        client_key=client,
        headers="a=general",
        profiles_headers=f"Authorization=Basic%20{SECRET}==, X-Team = a%2Cb+c,",
        compression="none",
        timeout=500,
    )
    env["OTEL_RESOURCE_ATTRIBUTES"] = "service.name=a,k8s.cluster.name=eu%20west,k8s.pod.name=own"
    brood = daemon(*IDLE, env=env | {"OTEL_SERVICE_NAME": "shop"})

    assert "timed out" in warning(brood, "cannot send")
    request = server.wait_for(2)[1]
    headers = ["Authorization", "X-Team", "a", "Content-Encoding"]
    assert [request.headers[name] for name in headers] == [f"Basic {SECRET}==", "a,b+c", None, None]
    assert request.series[0].tags == {
        "service.name": "shop",
        "host.name": "node-7",
        "k8s.cluster.name": "eu west",
    }


def test_flags_go_first_and_pyroscope_gets_none_of_them(host, daemon, folder, receiver):
    servers = {protocol: receiver().listen() for protocol in PATHS}
    pushes = [f"--push={protocol}={server.url}" for protocol, server in servers.items()]
    for protocol in PATHS:
        stored.leave(folder, protocol)
    (host.folder / "headers").write_text("X-Team: file")
    env = exporter(headers="x-team=variable,X-Key=variable")
    env["OTEL_RESOURCE_ATTRIBUTES"] = "host.name=variable,zone=variable"
    daemon(*pushes, "--push-headers=headers", "--label=host=flag", *IDLE, env=env)

    for protocol, host_tag, rest in ("otlp", "host.name", "variable"), ("pyroscope", "host", None):
        request = servers[protocol].wait_for(1)[0]
        tags = request.series[0].tags
        assert (request.headers.get_all("X-Team"), request.headers["X-Key"]) == (["file"], rest)
        assert (tags[host_tag], tags.get("zone")) == ("flag", rest)


def test_the_credentials_of_one_host_go_to_no_other(daemon, folder, receiver):
    server = receiver().listen()
    stored.leave(folder, "otlp")
    env = exporter(endpoint="http://127.0.0.2:1", headers=f"Authorization={SECRET}")
    brood = daemon(f"--push=otlp={server.url}", *IDLE, env=env)

    assert "Authorization" not in server.wait_for(1)[0].headers
    brood.wait_until(lambda: "names another host" in brood.stderr)
