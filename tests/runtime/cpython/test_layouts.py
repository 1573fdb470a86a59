"""The tables of layouts are what the interpreters' headers say."""

import subprocess
import sys

from harness import beds, interpreters


def test_the_tables_match_the_headers():
    pythons = [p.require() for p in interpreters.from_conda() if not p.free_threaded]
    project = beds.TESTS.parent

    tables = subprocess.check_output([sys.executable, project / "scripts/layouts.py", *pythons])

    assert tables.decode() == (project / "src/runtime/cpython/layouts.inc").read_text()
