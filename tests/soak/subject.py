"""One build of the daemon under the soak, and all that has been noted about it."""

import os
import signal
import time
from collections import defaultdict

from daemons import eventually
from gauges import Gauges
from levels import STAGES

from harness import pprof

OPTIONS = ["--interval=8s", "--keep=2m", "--config=/dev/null"]
SANITIZERS = {"ASAN_OPTIONS": "quarantine_size_mb=64", "UBSAN_OPTIONS": "print_stacktrace=1"}


def start_favoured(host, *command, **options):
    """Keeps its pace beside other work, whether the kernel shares CPUs by task or by session."""
    return host.start("nice", "-n", -10, *command, start_new_session=True, **options)


class Subject:
    def __init__(self, host, name, program, hz):
        self.name, self.hz = name, hz
        self.folder, self.log = host.folder / name, host.folder / f"{name}.log"
        self.readings = defaultdict(lambda: [[] for _ in STAGES])
        self.taken = set()

        outputs = [f"--output-dir={self.folder}", f"--metrics-file={self.folder}.prom"]
        with self.log.open("w") as log:
            command = [program, "daemon", f"--frequency={hz}", *OPTIONS, *outputs]
            self.process = start_favoured(host, *command, env=SANITIZERS, stderr=log)
        eventually(lambda: self.require_alive() and "brood: sampling " in self.log.read_text())
        self.gauges = Gauges(self.process.popen.pid)
        self.clocks = self.read_clocks()

    def require_alive(self):
        assert self.process.status is None, f"the {self.name} build ended:\n{self.log.read_text()}"
        return True

    def measure(self, stage):
        self.require_alive()
        for figure, value in self.gauges.read().items():
            self.readings[figure][stage].append(value)

    def own_share(self):
        """How much of a CPU the daemon has used since the last call."""
        (then, before), (now, after) = self.clocks, self.read_clocks()
        self.clocks = now, after
        return (after - before) / (now - then)

    def read_clocks(self):
        return time.monotonic(), self.gauges.cpu_seconds()

    def new_profiles(self):
        """Each with the CPU time that the daemon itself has used in it."""
        if paths := sorted(set(self.folder.glob("brood-*.pb.gz")) - self.taken):
            self.taken.update(paths)
            share = self.own_share()
            for profile in map(pprof.read, paths):
                yield profile, share * profile.duration_ns / 1e9

    def stop(self):
        """Returns the last profiles, which are read while /proc still has the daemon."""
        self.process.signal(signal.SIGTERM)
        os.waitid(os.P_PID, self.process.popen.pid, os.WEXITED | os.WNOWAIT)
        last = list(self.new_profiles())
        self.process.finish(status=None)
        return last

    def messages(self):
        """All but the line with which it starts."""
        return self.log.read_text().splitlines()[1:]
