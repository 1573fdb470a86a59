"""The matrix of interpreters."""

import os
import re
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import beds


@dataclass(frozen=True)
class Interpreter:
    name: str
    path: Path
    version: tuple[int, int]
    remedy: str = beds.SET_UP

    def __str__(self):
        return self.name

    def __fspath__(self):
        return str(self.path)

    @property
    def free_threaded(self):
        return self.name.endswith("t")

    def qualified(self, name):
        """What this interpreter calls the function with that qualified name."""
        return name if self.version >= (3, 11) else name.rpartition(".")[2]

    def require(self):
        beds.require(self.path.exists(), f"Python {self.name}", self.remedy)
        return self


def from_conda():
    listing = (beds.TESTS / "conda.txt").read_text()
    for name, major, minor in re.findall(r"^((\d)\.(\d+)t?)\s", listing, re.MULTILINE):
        path = beds.BEDS / "conda" / name / "bin/python"
        remedy = f"put micromamba on PATH and {beds.SET_UP}"
        yield Interpreter(name, path, (int(major), int(minor)), remedy)


OWN_VERSION = sys.version_info[:2]  # the tests run on Debian's Python
DEBIAN_NAME = "python{}.{}".format(*OWN_VERSION)  # of its folders and libraries
LIBPYTHON = f"{sysconfig.get_config_var('LIBDIR')}/lib{DEBIAN_NAME}.so.1.0"
# For the static one: Debian 13's lacks the code of SHA-2, which no test calls.
LINK_ANYWAY = "-Wl,--unresolved-symbols=ignore-all"

DEBIAN = Interpreter("debian", Path("/usr/bin/python3"), OWN_VERSION)  # static, stripped, not PIE
DEBUG = Interpreter("debug", Path("/usr/bin/python3-dbg"), OWN_VERSION)
MUSL = Interpreter("musl", beds.BEDS / "musl/bin/python", (3, 11))

MATRIX = [DEBIAN, DEBUG, MUSL, *from_conda()]

# Each way to keep frames and threads, for tests that aren't about one version's layout.
TYPICAL_NAMES = "debian", "2.7", "3.7", "3.10", "3.12", "3.13", "3.14t", "3.15"
TYPICAL = [p for p in MATRIX if os.environ.get("ALL_PYTHONS") or p.name in TYPICAL_NAMES]


def present():
    return [python for python in TYPICAL if python.path.exists()]


def named(name):
    return next(python for python in MATRIX if python.name == name).require()


def among(pythons):
    return pytest.mark.parametrize("python", [*pythons], ids=str, indirect=True)


every = among(MATRIX)


def where(condition):
    """Narrows a test's `python` fixture. If few typical ones meet the condition, it gets all."""
    typical = [*filter(condition, TYPICAL)]
    return among(typical if len(typical) > 3 else filter(condition, MATRIX))


def only(*names):
    assert set(names) <= {python.name for python in MATRIX}
    return among(python for python in MATRIX if python.name in names)
