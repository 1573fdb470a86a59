"""What a server is sent."""

import os
import re
import signal
import socket
import subprocess
from collections import Counter
from dataclasses import replace

import pytest
import stored
from engines import Podman, isolated_host
from receiver import PATHS, parse_otlp

from harness import beds, pprof
from harness.go import go_pprof
from harness.interpreters import DEBIAN
from harness.retake import statistical

OTLP_NAMES = {
    "service_name": "service.name",
    "host": "host.name",
    "container": "container.name",
    "container_id": "container.id",
    "pod": "k8s.pod.name",
    "namespace": "k8s.namespace.name",
    "unit": "systemd.unit",
}


def tags(protocol, name="process_cpu", **labels):
    if protocol == "otlp":
        of_pod = {"k8s.container.name": labels["container"]} if "pod" in labels else {}
        return {OTLP_NAMES.get(key, key): value for key, value in labels.items()} | of_pod
    return {"__name__": name} | labels


def counts(profiles, name=lambda frame: frame.name):
    total = Counter()
    for profile in profiles:
        for sample in profile.samples:
            frames = tuple(replace(frame, name=name(frame)) for frame in sample.frames)
            total[sample.labels["process"], frames] += round(sample.seconds * 1e9 / profile.period)
    return total


def name_with_file(frame):
    file = frame.file or frame.library
    return f"{frame.name} ({file})" if file else frame.name


def all_series(server):
    return [series for request in server.taken for series in request.series]


def test_both_servers_get_every_stored_sample_once(host, daemon, folder, receiver):
    servers = {protocol: receiver().listen() for protocol in PATHS}
    pushes = [f"--push={protocol}={server.url}/prefix/" for protocol, server in servers.items()]
    brood = daemon("--interval", "1s", "--label", "env=prod", *pushes).wait_for_sampling()
    host.introduce(DEBIAN)
    [report] = host.run(DEBIAN, "busy.py", 1.2).reports
    for server in servers.values():
        server.wait_for(1)
    brood.signal(signal.SIGTERM).finish()

    on_disk = counts(map(pprof.read, folder.glob("brood-*")), name_with_file)
    for protocol, server in servers.items():
        assert {request.path for request in server.requests} == {"/prefix" + PATHS[protocol]}
        assert counts(series.profile for series in all_series(server)) == on_disk
        assert server.pyroscope.flame_graph().total() == on_disk.total()
        busy = [s for s in all_series(server) if s.profile.labelled(process="busy.py").count]
        assert len(busy) >= 2
        for series in busy:
            own = tags(protocol, host=socket.gethostname(), env="prod")
            assert series.tags.items() > own.items()

    files = [host.folder / f"{i}.pb.gz" for i, _ in enumerate(all_series(servers["pyroscope"]))]
    for file, series in zip(files, all_series(servers["pyroscope"]), strict=True):
        file.write_bytes(series.raw)
    go = [beds.require_command("go"), "tool", "pprof", "-top", "-unit=ms", "-focus=^busy "]
    environment = os.environ | {"GOCACHE": str(beds.BEDS / "pprof")}
    top = subprocess.check_output([*go, "-symbolize=none", *files], env=environment, text=True)
    milliseconds = float(
        re.search(r"([\d.]+)ms +[\d.]+% +busy \(.*busy.py\)$", top, re.MULTILINE)[1]
    )
    with statistical:
        assert milliseconds / 1000 == pytest.approx(report["seconds"], rel=0.1)

    for request in servers["otlp"].requests:
        assert request.headers["Content-Encoding"] == "gzip"
        tables = parse_otlp(request).dictionary.ListFields()
        assert len(tables) == 7
        for field, table in tables:
            entries = [e.encode() if isinstance(e, str) else e.SerializeToString() for e in table]
            assert len(set(entries)) == len(entries), f"{field.name} has duplicates"
            assert entries[0] == b"" or field.name == "link_table"


def test_the_labels_of_a_real_container(receiver):
    servers = {protocol: receiver().listen() for protocol in PATHS}
    pushes = [f"--push={protocol}={server.url}" for protocol, server in servers.items()]
    names = {"container.name": "api", "pod.name": "shop-7", "pod.namespace": "prod"}
    annotations = [f"--annotation=io.kubernetes.{key}={name}" for key, name in names.items()]
    options = ["--output-dir=out", "--interval=1s", "-F999", "--python-only", "--containers=api"]

    with isolated_host() as host:
        podman = Podman(host, rootless=False)
        podman.waiting("k8s_api", 1000, options=[*annotations, "--cidfile=id"]).tell()
        host.start(host.brood, "daemon", *options, *pushes)
        own = {"service_name": "api", "container": "api", "pod": "shop-7", "namespace": "prod"}
        own |= {"workload": "shop", "container_id": (host.folder / "id").read_text()}
        for protocol, server in servers.items():
            [series] = server.wait_for(1)[0].series
            assert series.tags == tags(protocol, host=socket.gethostname(), **own)


def test_labels(daemon, folder, receiver, protocol):
    pod = {"container": "web", "pod": "web-5d", "namespace": "shop"}
    samples = [
        (pod | {"process": "gunicorn", "pid": 5, "thread": "a", "unit": "x.scope"}, ["f"], 1),
        (pod | {"process": "gunicorn", "pid": 6, "task": "Task-9"}, ["f"], 2),
        (pod | {"process": "sh"}, ["f"], 4),
        ({"process": "celery", "unit": "jobs.service"}, ["f"], 8),
        ({"process": "kworker/3:1"}, [], 16),
        ({"process": "x" + "é" * 3000}, ["f"], 32),
    ]
    stored.leave(folder, protocol, samples=samples)
    server = receiver().listen()
    daemon("--push", f"{protocol}={server.url}", "--label", "zone=a", "--label", "zone=b =c")

    [request] = server.wait_for(1)
    common = {"host": "node-7", "zone": "b =c"}
    found = [
        (s.tags, sorted(((x.labels, x.count) for x in s.profile.samples), key=str))
        for s in request.series
    ]
    expected = [
        (
            tags(protocol, service_name="web", workload="web-5d", **pod, **common),
            [({"process": "gunicorn"}, 3), ({"process": "sh"}, 4)],
        ),
        (
            tags(protocol, service_name="jobs", unit="jobs.service", **common),
            [({"process": "celery"}, 8)],
        ),
        (tags(protocol, service_name="kworker", **common), [({"process": "kworker/3:1"}, 16)]),
        (tags(protocol, service_name="x" + "é" * 511, **common), [(samples[-1][0], 32)]),
    ]
    assert len(found) == len(expected)
    for series in expected:
        assert series in found


def test_containers_of_one_name_are_told_apart_by_workload(daemon, folder, receiver, protocol):
    pods = {"shop-7d4b9c8f6d-x2k4p": 1, "shop-7d4b9c8f6d-m5tjh": 2, "mail-29975040-q7wzc": 4}
    labels = {"process": "python", "container": "app", "namespace": "prod"}
    stored.leave(
        folder, protocol, samples=[(labels | {"pod": p}, ["f"], n) for p, n in pods.items()]
    )
    server = receiver().listen()
    daemon("--push", f"{protocol}={server.url}")
    server.wait_for(1)

    def total(name, value):
        return server.pyroscope.flame_graph(**{name: value}).total()

    assert (total("workload", "shop"), total("workload", "mail")) == (3, 4)
    if protocol == "otlp":
        assert (total("k8s.deployment.name", "shop"), total("k8s.cronjob.name", "mail")) == (3, 4)
        assert total("k8s.container.name", "app") == total("service.name", "app") == 7


def test_the_units_of_connections_are_one_series(daemon, folder, receiver, protocol):
    units = [f"sshd@{i}-10.0.0.5:22-10.0.0.9:{50000 + i}.service" for i in range(20)]
    samples = [({"process": "sshd", "unit": unit}, ["f"], 1) for unit in units]
    stored.leave(folder, protocol, samples=samples)
    server = receiver().listen()
    daemon("--push", f"{protocol}={server.url}")

    [series] = server.wait_for(1)[0].series
    assert series.tags == tags(protocol, service_name="sshd", unit="sshd@.service", host="node-7")
    assert series.profile.count == 20


def test_memory_goes_by_the_names_that_servers_know(daemon, folder, receiver, protocol):
    samples = [({"process": "app.py", "memory": "pooled"}, ["f"], 3)]
    folder.mkdir()
    stored.leave(folder, protocol)
    stored.leave(folder / "memory", protocol, samples=samples, kind=("inuse_space", "bytes"))
    server = receiver().listen()
    daemon(f"--push={protocol}={server.url}", "--memory", "--label=service.name=shop")

    cpu, memory = sorted(
        (request.series[0] for request in server.wait_for(2)),
        key=lambda series: series.profile.sample_types[1],
    )
    [sample] = memory.profile.samples
    assert memory.tags == tags(protocol, "memory", service_name="shop", host="node-7")
    assert (sample.labels, sample.seconds) == (samples[0][0], 3 * stored.PERIOD / 1e9)
    if protocol == "otlp":
        assert memory.profile.sample_types == [("inuse_space", "bytes"), ("space", "bytes")]
        assert memory.raw.profile_id != cpu.raw.profile_id
    else:
        (folder.parent / "sent.pb.gz").write_bytes(memory.raw)
        raw = go_pprof("-raw", folder.parent / "sent.pb.gz")
        assert "PeriodType: space bytes" in raw
        assert "inuse_space/bytes[dflt]" in raw


def test_other_measures_and_labels_that_replace_broods(daemon, folder, receiver, protocol):
    kinds = [("wall", "nanoseconds"), ("gil", "nanoseconds"), ("page-faults", "count")]
    labels = {"process": "app.py", "state": "io-wait"}
    for age, kind in zip((30, 20, 10), kinds, strict=True):
        stored.leave(folder, protocol, age, [(labels, ["f"], 3)], kind)
    server = receiver().listen()
    url = server.url + PATHS[protocol]
    daemon(f"--push={protocol}={url}", "--label=service.name=shop", "--label=host=h")

    for request, (name, unit) in zip(server.wait_for(3), kinds, strict=True):
        name = name.replace("-", "_")
        [series] = request.series
        [sample] = series.profile.samples
        assert request.path == PATHS[protocol]
        assert series.tags == tags(protocol, name, service_name="shop", host="h")
        assert series.profile.sample_types[1] == (name, unit)
        assert (sample.labels, sample.seconds) == (labels, 0.03)
