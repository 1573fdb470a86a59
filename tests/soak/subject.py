"""A brood under the soak, and what it leaves behind to be judged."""

import re
import shutil
import signal
import time
from dataclasses import dataclass, field
from pathlib import Path

from harness.host import FAVOURED
from harness.process import PATIENCE

DAEMON = ["daemon", "--interval=4s", "--keep=600s", "--config=/dev/null"]
SANITIZERS = {"ASAN_OPTIONS": "quarantine_size_mb=64", "UBSAN_OPTIONS": "print_stacktrace=1"}


def poll(condition, explain=str):
    """As `eventually`, but looking seldom: on an emulated CPU that is much of the load."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"it took too long\n{explain()}"
        time.sleep(0.2)


@dataclass
class Outcome:
    name: str
    pid: int
    status: int | None = None
    log: str = ""
    profiles: list[tuple[Path, int]] = field(default_factory=list)  # each with its stage


class Subject:
    """Its profiles are copied to `host.kept`, which outlasts the host."""

    def __init__(self, host, name, *command):
        self.folder, self.log = host.folder / name, host.folder / f"{name}.log"
        self.metrics, self.kept, self.taken = host.folder / f"{name}.prom", host.kept / name, set()
        self.folder.mkdir()
        self.kept.mkdir()
        with self.log.open("w") as log:
            # In a session of its own, for kernels that share the CPUs out by session.
            self.process = host.start(
                *FAVOURED, *command, env=SANITIZERS, stderr=log, start_new_session=True
            )
        self.pid = self.process.pid
        self.outcome = Outcome(name, self.pid)

    @classmethod
    def daemon(cls, host, name, *options, program=None, prefix=()):
        outputs = [f"--output-dir={name}", f"--metrics-file={name}.prom"]
        return cls(host, name, *prefix, program or host.brood, *DAEMON, *outputs, *options)

    @classmethod
    def record(cls, host, name, *options):
        return cls(host, name, host.brood, "record", "-o", f"{name}/brood-0.pb.gz", *options)

    def require_alive(self):
        assert self.process.status is None, f"{self.outcome.name} ended:\n{self.log.read_text()}"

    def wait_until(self, condition):
        poll(lambda: self.require_alive() or condition(), self.log.read_text)
        return self

    def wait_for_sampling(self):
        return self.wait_until(lambda: "brood: sampling " in self.log.read_text())

    def take_profiles(self, stage=0):
        """Keeps the new ones, and returns how many they are."""
        paths = sorted(set(self.folder.glob("brood-*.pb.gz")) - self.taken)
        self.taken.update(paths)
        for path in paths:
            self.outcome.profiles.append((shutil.copyfile(path, self.kept / path.name), stage))
        return len(paths)

    def wait_for_profile(self, stage=0):
        return self.wait_until(lambda: self.take_profiles(stage))

    def lost(self, reason):
        """By a daemon's metrics."""
        self.wait_until(self.metrics.exists)
        return int(re.search(rf'reason="{reason}"}} (\d+)', self.metrics.read_text())[1])

    def stop(self, how=signal.SIGTERM, stage=0):
        self.require_alive()
        self.outcome.status = self.process.signal(how).finish(status=None).status
        self.outcome.log = self.log.read_text()
        self.take_profiles(stage)
        return self.outcome
