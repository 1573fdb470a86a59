"""load.py ACTIVITY SECONDS [ARGUMENT...]: keeps up one kind of churn, and reports how much.

It runs inside the soak's namespace. Each activity is a generator that does one deed a step.
"""

import _ctypes
import ctypes
import itertools
import mmap
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path

import truth

PER_SECOND = {}
CHAIN_LINKS = 40

VICTIM = """
import os, threading
def churn(depth):
    return churn(depth - 1) if depth else sum(n * n for n in range(20000))
def forever():
    while True:
        churn(30)
os.fork()
threading.Thread(target=forever).start()
forever()
"""
WITH_OWN_TMP = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /tmp && exec "$@"', "sh"]


def per_second(rate):
    def register(activity):
        PER_SECOND[activity.__name__] = rate
        return activity

    return register


def run(program):
    assert os.waitpid(os.posix_spawn(program, [program], {}), 0)[1] == 0


def copies(template):
    """Files that differ in name, inode, build ID and symbols. Each is deleted a while later."""
    image, recent = Path(template).read_bytes(), deque()
    for number in itertools.count():
        serial = f"{number:08}"
        path = Path(f"{template}-{serial}").resolve()
        path.write_bytes(image.replace(b"SERIALNO", serial.encode()))
        path.chmod(0o755)
        recent.append(path)
        if len(recent) > 100:
            recent.popleft().unlink()
        yield str(path)


@per_second(20)
def forks():
    while True:
        if (child := os.fork()) == 0:
            truth.count()
            os._exit(0)
        yield os.waitpid(child, 0)


@per_second(25)
def execs():
    while True:
        yield run("/bin/true")


@per_second(25)
def programs():
    yield from map(run, copies("program"))


@per_second(10)
def libraries():
    """A host of plug-ins, in which data comes to lie where each one was."""
    heap = []
    for path in copies("library"):
        library = ctypes.CDLL(path)
        library.run()
        _ctypes.dlclose(library._handle)
        heap.append(mmap.mmap(-1, 5 * mmap.PAGESIZE, mmap.MAP_PRIVATE))
        yield


@per_second(20)
def threads():
    for number in itertools.count():
        thread = threading.Thread(target=truth.spin, args=[0.001], name=f"brief-{number}")
        thread.start()
        yield thread.join()


@per_second(3)
def chains():
    """Works at the end of a chain of new functions, which take the addresses of the last."""
    for number in itertools.count():
        names = [f"link_{os.getpid()}_{number}_{link}" for link in range(CHAIN_LINKS)]
        calls = [*(f"{name}()" for name in names[1:]), "truth.work(0.01)"]
        source = "\n" * (number % 7)
        source += "".join(f"def {name}():\n {calls[n]}\n" for n, name in enumerate(names))
        scope = {"truth": truth}
        exec(compile(source, f"chain-{number}.py", "exec"), scope)
        scope[names[0]]()
        yield scope.clear()


@per_second(2)
def victims(*pythons):
    """Killed at any point from their exec on. From 3.12 on they write perf maps."""
    for python in itertools.cycle(pythons):
        command = [*WITH_OWN_TMP, "env", "PYTHONPERFSUPPORT=1", python, "-S", "-c", VICTIM]
        victim = subprocess.Popen(command, start_new_session=True)
        time.sleep(random.uniform(0, 0.1))
        os.killpg(victim.pid, signal.SIGKILL)
        assert victim.wait() == -signal.SIGKILL
        yield


def keep_up(name, seconds, *arguments):
    deeds, started, done = globals()[name](*arguments), time.monotonic(), 0
    while (elapsed := time.monotonic() - started) < float(seconds):
        time.sleep(max(0, done / PER_SECOND[name] - elapsed))
        next(deeds)
        done += 1
    truth.report(done=done)


if __name__ == "__main__":
    keep_up(*sys.argv[1:])
