"""A host of the test's own: a PID namespace, in which brood sees only what the test starts."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness import beds, pprof
from harness.ledger import Ledger
from harness.process import Process

HZ = 4999  # high, so that a short run has little sampling noise
NOBODY = 65534
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin", "LC_ALL": "C.UTF-8"}
NEW_NAMESPACE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
FAVOURED = ["nice", "-n", -10]  # or on a crowded machine brood would shed native stacks

# PID 1 reaps orphans by ignoring them, and takes the namespace with it when its input closes.
INIT = ["sh", "-c", "echo; exec env --ignore-signal=CHLD cat"]

libc = ctypes.CDLL(None, use_errno=True)


def set_namespace(path):
    with open(path) as namespace:
        if libc.setns(namespace.fileno(), 0) != 0:
            raise OSError(ctypes.get_errno(), f"can't enter {path}")


@contextmanager
def scratch_folder(brood=beds.BROOD):
    """A folder with brood and the workloads, which any user can read wherever the clone is."""
    with tempfile.TemporaryDirectory(prefix="brood-test-") as name:
        folder = Path(name)
        shutil.copytree(beds.TESTS / "workloads", folder, dirs_exist_ok=True)
        shutil.copy(brood, folder / "brood")
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        yield folder


class Host:
    """Commands start in `folder`. Leaving the `with` block ends all that they left running."""

    def __init__(self, brood=beds.BROOD):
        self._build = brood

    def __enter__(self):
        beds.require(os.geteuid() == 0, "root", "run `sudo make test`")
        self._cleanup = ExitStack()
        self._processes = []
        self.folder = self._cleanup.enter_context(scratch_folder(self._build))
        self.brood = self.folder / "brood"

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._init = self._cleanup.enter_context(subprocess.Popen(NEW_NAMESPACE + INIT, **pipes))
        assert self._init.stdout.readline(), "can't make a PID namespace"
        return self

    def __exit__(self, *exception):
        with self._cleanup:
            for process in self._processes:
                process.close()

    def start(self, *command, env=None, **options):
        """Starts a command in the namespace, as a direct child so that signals reach it."""
        namespaces = f"/proc/{self._init.pid}/ns"
        enter = ["nsenter", f"--mount={namespaces}/mnt", f"--wdns={self.folder}"]
        words = [os.fspath(w) if isinstance(w, os.PathLike) else str(w) for w in command]
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options

        set_namespace(f"{namespaces}/pid_for_children")
        try:
            popen = subprocess.Popen(enter + words, env=ENVIRONMENT | (env or {}), **options)
        finally:
            set_namespace("/proc/self/ns/pid")
        self._processes.append(Process(popen))
        return self._processes[-1]

    def start_with_pid(self, pid, *command):
        self.run("sh", "-c", f"echo {pid - 1} >/proc/sys/kernel/ns_last_pid")  # of this namespace
        process = self.start(*command)
        assert process.pid == pid
        return process

    def run(self, *command, status=0, **options):
        return self.start(*command, **options).finish(status)

    def compile(self, source, output, *flags, compiler="cc"):
        """Builds one of the C workloads."""
        self.run(compiler, "-O2", "-D_GNU_SOURCE", "-pthread", source, "-o", output, *flags)
        return self.folder / output

    def record(self, *options, hz=HZ):
        """Starts `brood record`, and returns once it samples."""
        output = self.folder / f"profile-{len(self._processes)}.pb.gz"
        brood = self.start(*FAVOURED, self.brood, "record", "-F", hz, "-o", output, *options)
        return Recording(brood.wait_for_sampling(), output)

    def introduce(self, python):
        """Lets a running brood meet an interpreter: only the very first process of one waits."""
        self.run(python, "-S", "-c", "import truth; truth.spin(0.02)")

    def ledger(self, *command, **options):
        """Profiles the host while a workload runs."""
        recording = self.record(**options)
        workload = self.run(*command)
        return Ledger(recording.stop(), workload.reports)


class Recording:
    def __init__(self, brood, output):
        self.brood = brood
        self.output = output

    def hurry(self):
        """Times are only as exact as the rounds are punctual, which they are not behind a queue."""
        for tid in os.listdir(f"/proc/{self.brood.popen.pid}/task"):
            with suppress(PermissionError):  # a cgroup may allow no real-time share
                os.sched_setscheduler(int(tid), os.SCHED_FIFO, os.sched_param(1))
        return self

    def finish(self, status=0):
        """Waits for brood to end by itself, and returns the profile."""
        self.brood.finish(status)
        return pprof.read(self.output)

    def stop(self):
        self.brood.signal(signal.SIGINT)
        return self.finish()
