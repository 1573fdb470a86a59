"""Which failures get a second try; see harness/retake.py."""

import os
import subprocess
from textwrap import indent

import pytest

from harness.beds import TESTS

PREAMBLE = """
from harness.retake import statistical

def first_try():
    with open("tries", "a") as tries:
        return tries.write("x") == tries.tell()

def check(condition):
    assert condition
"""
NOISY = "with statistical: assert not first_try()"


@pytest.mark.parametrize(
    ("bodies", "options", "tries", "closing_line"),
    [
        ([NOISY, "pass"], "", 2, "2 passed, 0 failed"),
        ([NOISY, "pass"], "-n 1", 2, "2 passed, 0 failed"),
        (["with statistical: assert first_try() is None"], "", 2, "0 passed, 1 failed"),
        (["assert not first_try()"], "", 1, "0 passed, 1 failed"),
        (["with statistical: assert 1\nassert not first_try()"], "", 1, "0 passed, 1 failed"),
        (["with statistical: check(not first_try())"], "", 1, "0 passed, 1 failed"),
        (["with statistical: assert 1 / (not first_try())"], "", 1, "0 passed, 1 failed"),
        ([NOISY, "assert 0"], "", 1, "0 passed, 2 failed"),
    ],
    ids=["noise", "in a worker", "twice", "unmarked", "after", "callee", "error", "beside a fault"],
)
def test_only_noise_is_taken_again(tmp_path, bodies, options, tries, closing_line):
    tests = [f"def test_{n}():\n{indent(body, '    ')}\n" for n, body in enumerate(bodies)]
    (tmp_path / "test_it.py").write_text("".join([PREAMBLE, *tests]))
    command = [TESTS.parent / "scripts/run-tests", "-pxdist", "-pharness.retake", *options.split()]
    env = {"PYTHONPATH": TESTS, "PYTEST_ADDOPTS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    run = subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True)

    assert run.stdout.decode().splitlines()[-1] == closing_line, run
    assert run.returncode == (0 if closing_line.endswith(" 0 failed") else 1)
    assert (tmp_path / "tries").read_text() == "x" * tries
