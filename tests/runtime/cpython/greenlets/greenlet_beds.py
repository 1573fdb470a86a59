"""The entries of tests/greenlets.txt, and running a workload with one."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import beds, interpreters

WORKLOADS = Path(__file__).parent / "workloads"
IS_LONG = bool(os.environ.get("GREENLETS"))
TASKS = ("--mode", "wall", "--tasks")
LIBRARY = re.compile(r"_greenlet\.[^/]*so$")
SERVERS = {
    "gevent": "gunicorn --worker-class gevent --bind fd://{fd} green_shop:app",
    "eventlet": "green_shop {fd}",
}


@dataclass(frozen=True)
class Bed:
    name: str
    python_name: str
    packages: tuple[str, ...]

    def __str__(self):
        return self.name

    @property
    def python(self):
        return interpreters.named(self.python_name)

    def start(self, host, *arguments, **options):
        """Runs a module, of the workloads or of the packages."""
        folder = beds.BEDS / "greenlets" / self.name
        beds.require((folder / ".ready").exists(), f"the greenlets called {self}")
        if not (host.folder / "schedulers.py").exists():
            shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
        env = {"PYTHONPATH": str(folder)}
        return host.start(self.python, "-S", "-m", *arguments, env=env, **options)


def listed():
    text = re.sub(r"\n +", " ", (beds.TESTS / "greenlets.txt").read_text())
    for name, python, *packages in map(str.split, re.findall(r"^[^#\n].*", text, re.MULTILINE)):
        if name.endswith("*") or IS_LONG:
            yield Bed(name.rstrip("*"), python, tuple(each.split("==")[0] for each in packages))


REFUSED = [bed for bed in listed() if bed.name.startswith("refused")]
BEDS = [bed for bed in listed() if bed not in REFUSED]
NEWEST = BEDS[0]


def having(*packages, where=lambda bed: True):
    """Gives a test each `bed` that has them all."""
    chosen = [bed for bed in BEDS if set(packages) <= set(bed.packages) and where(bed)]
    return pytest.mark.parametrize("bed", chosen, ids=str, scope="module")


def with_schedulers(*usual, also=()):
    """Gives a test each `bed` with each `scheduler` that it has: in `make test`, the usual ones."""
    names = ("gevent", "eventlet") if IS_LONG else usual
    pairs = [(bed, name) for bed in BEDS for name in names if {name, *also} <= set(bed.packages)]
    return pytest.mark.parametrize(("bed", "scheduler"), pairs, ids=str, scope="module")


def is_greenlet(sample):
    return sample.names[0].startswith("[greenlet")


def expected_stacks(report):
    def marker(name):
        return "[greenlet]" if name.startswith("Greenlet-") else f"[greenlet {name}]"

    return {
        name: {((marker(name), 0), *map(tuple, stack))} for name, stack in report["stacks"].items()
    }
