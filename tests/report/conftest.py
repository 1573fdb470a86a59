"""Running `brood report`, which needs no root, in the test's own folder."""

import os
import subprocess

import pytest

from harness.beds import BROOD


class Report:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, input=b"", zone="UTC"):
        result = subprocess.run(
            [BROOD, "report", *map(str, arguments)],
            cwd=self.folder,
            input=input,
            capture_output=True,
            env=os.environ | {"TZ": zone},
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        assert status in (None, result.returncode), result.stderr
        return result

    def stacks(self, *arguments, **options):
        """The count of each folded stack."""
        lines = self(*arguments, "-o", "-", **options).stdout.split("\n")[:-1]
        return {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}

    def error(self, *arguments, status=1, **options):
        result = self(*arguments, status=status, **options)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture
def report(tmp_path):
    return Report(tmp_path)
