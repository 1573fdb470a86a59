"""The test bed of frameworks, and requests to a server that runs on it."""

import itertools
import os
import shutil
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from harness import beds, interpreters
from harness.host import Host
from harness.retake import statistical

WORKLOADS = Path(__file__).parent / "workloads"
SECRET = "hunter2secret"
CLIENTS = 4
GUNICORN = "-m gunicorn --bind fd://{fd} "
UVICORN = "-m uvicorn --fd {fd} --no-access-log "


@contextmanager
def new_host():
    with Host() as host:
        shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
        yield host


@dataclass(frozen=True)
class Releases:
    name: str

    def __str__(self):
        return self.name

    @property
    def folder(self):
        folder = beds.BEDS / "frameworks" / self.name
        beds.require((folder / ".ready").exists(), f"the frameworks '{self.name}'")
        return folder

    @property
    def python(self):
        is_listed = (WORKLOADS.parent / f"{self.name}.txt").exists()
        return interpreters.DEBIAN if is_listed else interpreters.named(self.name)

    def start(self, host, *arguments, env=None, path=(), **options):
        """Runs its Python, which sees none of the system's packages."""
        path = ":".join(map(str, [*path, self.folder, host.folder]))
        env = {"PYTHONPATH": path, "SECRET": SECRET} | (env or {})
        return host.start(self.python, "-S", *arguments, env=env, **options)


NEWEST = Releases("newest")
IS_LONG = "FRAMEWORKS" in os.environ
WANTED = [Releases(name) for name in os.environ.get("FRAMEWORKS", "newest").split()]


class Server:
    """Listens on a socket that we have made, so that no request comes too early."""

    numbers = itertools.count()

    def __init__(self, host, releases, command, **options):
        self.address = str(host.folder / f"socket-{next(self.numbers)}")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self.address)
            listener.listen()
            words = command.format(fd=listener.fileno()).split()
            self.process = releases.start(host, *words, pass_fds=[listener.fileno()], **options)
        self.handled = 0

    def send(self, path, number):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(60)
        client.connect(self.address)
        lines = [f"GET {quote(path)}?n={number}&key={SECRET} HTTP/1.0", f"Cookie: id={SECRET}"]
        client.sendall("\r\n".join([*lines, "Host: shop", "", ""]).encode())
        return client

    def get(self, path, number):
        with self.send(path, number) as client, client.makefile("rb") as response:
            return response.read()

    def load(self, paths, rounds):
        """Asks for each so many times, several at once, and returns the handlers' reports."""
        with ThreadPoolExecutor(CLIENTS) as clients:
            for _ in range(rounds):
                before = self.handled
                for answer in clients.map(self.get, paths, range(len(paths))):
                    assert b"done" in answer, f"{answer}\n{self.process}"
                self.handled = before + len(paths)
                self.process.wait_until(lambda: len(self.process.reports) >= self.handled)
        return self.process.reports[self.handled - rounds * len(paths) :]


def run_celery(host, releases, rounds, *through):
    options = ["--concurrency=2", "--max-tasks-per-child=2", "--without-heartbeat"]
    command = ["-m", "celery", "--app=on_celery", "worker", *options]
    worker = releases.start(host, *through, *command, env={"ROUNDS": str(rounds)})
    worker.wait_until(lambda: len(worker.reports) == 2 * rounds)
    return worker


def run_pytest(host, releases, rounds, *through):
    options = ["--capture=no", "-p", "no:terminal", "-o", "python_files=on_pytest.py"]
    command = ["-m", "pytest", *options]
    return releases.start(host, *through, *command, env={"ROUNDS": str(rounds)}).finish()


def of_reporters(profile, reports):
    pids = {report["pid"] for report in reports}
    return profile.where(lambda sample: sample.labels["pid"] in pids)


def number_of(names):
    """Of the request that a stack is the handler of; see workloads/handling.py."""
    numbers = [name.removeprefix("request_") for name in names if name.startswith("request_")]
    return next((int(number) for number in numbers if number.isdigit()), None)


def in_handlers(profile):
    return profile.where(lambda sample: number_of(sample.names) is not None)


def assert_none_wrong(handlers, key, values):
    """Nearly all samples in the handler of request N have the Nth value, and none has another."""
    unlabelled = handlers.where(lambda sample: key not in sample.labels)

    print(f"{handlers.count - unlabelled.count} of {handlers.count} labelled;", end=" ")
    assert handlers.count > 100
    for sample in handlers.samples:
        assert sample.labels.get(key) in (values[number_of(sample.names)], None), sample
    with statistical:
        assert unlabelled.count <= 0.01 * handlers.count, unlabelled


def assert_labelled(profile, reports, key, values):
    """The handler of request N has the Nth value, and the time that its own clock has noted."""
    handlers = in_handlers(profile)
    true, certain, found = Counter(), Counter(), Counter()
    for report in reports:
        value = values[number_of(name for name, _, _ in report["stack"])]
        true[value] += report["seconds"]
        certain[value] += report["seconds"] - report["stalled"]
    for sample in handlers.samples:
        if "spin" in sample.names:
            found[sample.labels.get(key)] += sample.seconds
    print(*(f"{found[value] / true[value]:.3f}" for value in values), dict(profile.losses))

    assert true.keys() == set(values)
    assert SECRET not in str([sample.labels for sample in profile.samples])
    assert_none_wrong(handlers, key, values)
    with statistical:
        assert profile.losses["label_moved"] <= 0.002 * handlers.count
        for value in values:
            assert 0.95 * certain[value] <= found[value] <= 1.05 * true[value], value
