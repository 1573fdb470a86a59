"""load.py ACTIVITY [ARGUMENT...]: one kind of churn, inside the soak's namespace.

Each activity is a generator that does one deed a step. A number on standard input asks for that
many, and the total so far is the answer on standard error. An empty line asks for deeds until the
input ends. Their lengths are multiples of $PERIOD, the seconds between two samples.

An activity imports what only it needs, since that takes seconds on an emulated CPU.
"""

import itertools
import os
import select
import sys
import time
from collections import deque

import truth

PERIOD = float(os.environ["PERIOD"])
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


def run(program):
    assert os.waitpid(os.posix_spawn(program, [program], {}), 0)[1] == 0


def copies(template):
    """Files that differ in name, inode, build ID and symbols. Each is deleted a while later."""
    from pathlib import Path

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


def forks():
    while True:
        if (child := os.fork()) == 0:
            truth.count()
            os._exit(0)
        yield os.waitpid(child, 0)


def units(parent):
    """Cgroups that are made, entered and removed, as a container's are."""
    for number in itertools.count():
        os.mkdir(cgroup := f"{parent}/soak-{number}.service")
        if (child := os.fork()) == 0:
            with open(f"{cgroup}/cgroup.procs", "w") as members:
                members.write("0")
            truth.spin(10 * PERIOD)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        yield os.rmdir(cgroup)


def execs():
    while True:
        yield run("/bin/true")


def programs():
    yield from map(run, copies("program"))


def libraries():
    """A host of plug-ins, in which data comes to lie where each one was."""
    import _ctypes
    import ctypes
    import mmap

    heap = []
    for path in copies("library"):
        library = ctypes.CDLL(path)
        library.run()
        _ctypes.dlclose(library._handle)
        heap.append(mmap.mmap(-1, 5 * mmap.PAGESIZE, mmap.MAP_PRIVATE))
        yield


def threads():
    import threading

    for number in itertools.count():
        thread = threading.Thread(target=truth.spin, args=[PERIOD], name=f"brief-{number}")
        thread.start()
        yield thread.join()


def chains():
    """Works at the end of a chain of new functions, which take the addresses of the last."""
    for number in itertools.count():
        names = [f"link_{os.getpid()}_{number}_{link}" for link in range(CHAIN_LINKS)]
        calls = [*(f"{name}()" for name in names[1:]), f"truth.work({10 * PERIOD})"]
        source = "\n" * (number % 7)
        source += "".join(f"def {name}():\n {calls[n]}\n" for n, name in enumerate(names))
        scope = {"truth": truth}
        exec(compile(source, f"chain-{number}.py", "exec"), scope)
        scope[names[0]]()
        yield scope.clear()


def victims(*pythons):
    """Killed at any point from their exec on. From 3.12 on they write perf maps."""
    import random
    import signal
    import subprocess

    for python in itertools.cycle(pythons):
        command = [*WITH_OWN_TMP, "env", "PYTHONPERFSUPPORT=1", python, "-S", "-c", VICTIM]
        victim = subprocess.Popen(command, start_new_session=True)
        time.sleep(random.uniform(0, 150 * PERIOD))
        os.killpg(victim.pid, signal.SIGKILL)
        assert victim.wait() == -signal.SIGKILL
        yield


def serve(name, *arguments):
    deeds, done = globals()[name](*arguments), 0
    while count := sys.stdin.readline().strip():
        done += len([*itertools.islice(deeds, int(count))])
        print(done, file=sys.stderr, flush=True)
    while not select.select([sys.stdin], [], [], 0)[0]:
        next(deeds)


if __name__ == "__main__":
    serve(*sys.argv[1:])
