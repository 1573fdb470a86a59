"""The table of layouts is what the interpreters' headers say."""

import subprocess
import sys

from harness import beds, interpreters

PROJECT = beds.TESTS.parent


def test_the_table_is_as_generated():
    pythons = [each.require() for each in interpreters.from_conda() if not each.free_threaded]
    script = PROJECT / "scripts/object_layouts.py"
    generated = subprocess.check_output([sys.executable, "-B", script, *pythons], text=True)

    assert generated == (PROJECT / "src/runtime/cpython/object_layouts.inc").read_text()
