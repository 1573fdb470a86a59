"""Which failures get a second try; see harness/retake.py."""

import os
import subprocess
import sys

import pytest

from harness.beds import TESTS
from harness.retake import MAY_RETAKE

PREAMBLE = """
from harness.host import Host
from harness.retake import insist

def test_it():
    with Host() as host:
"""


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("insist(True, 'right')", 0),
        ("insist(True, 'right'); assert 0.9 > 0.95", MAY_RETAKE),
        ("host.run('false')", MAY_RETAKE),
        ("insist(False, 'a wrong stack')", 1),
        ("host.run('sh', '-c', 'kill -SEGV $$')", 1),
        ("host.start('sh', '-c', 'kill -ABRT $$').wait_for_sampling()", 1),
    ],
)
def test_only_noise_is_taken_again(tmp_path, body, status):
    (tmp_path / "test_it.py").write_text(PREAMBLE + 8 * " " + body)
    command = [sys.executable, "-B", "-m", "pytest", "-p", "harness.retake"]
    env = {"PYTHONPATH": TESTS, "PYTEST_ADDOPTS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    run = subprocess.run(command, cwd=tmp_path, env=os.environ | env, capture_output=True)

    assert run.returncode == status, run.stdout.decode()
