"""`brood report` writes the bytes that brood 0.1.0 wrote for the same stored profile."""

import gzip
import hashlib
import re
import subprocess

import pytest
from released import FOLDER

from harness.beds import BROOD, TESTS

# After each `$ ARGUMENTS` comes the output. pprof is given by its SHA-256 once unpacked, since the
# compressed bytes depend on the compressor.
_, *PARTS = re.split(rb"(?m)^\$ (.*)\n", (FOLDER / "reports.txt").read_bytes())
REPORTS = dict(zip(map(bytes.decode, PARTS[::2]), PARTS[1::2], strict=True))
assert REPORTS
CHARGE = b"(native time charged to the leaf)"


def report(arguments):
    command = [BROOD, "report", *arguments.split()]
    env = {"TZ": "UTC", "LC_ALL": "C.UTF-8"}
    result = subprocess.run(command, cwd=TESTS / "data", env=env, capture_output=True)
    assert result.returncode == 0, result.stderr
    if "--format pprof" in arguments:
        return hashlib.sha256(gzip.decompress(result.stdout)).hexdigest().encode() + b"\n"
    return result.stdout


@pytest.mark.parametrize("arguments", REPORTS)
def test_report(arguments):
    # The one change since: a list's heading says who is charged for native time.
    expected = REPORTS[arguments].replace(b" Function\n", b" Function " + CHARGE + b"\n")

    assert report(arguments).decode() == expected.decode()
