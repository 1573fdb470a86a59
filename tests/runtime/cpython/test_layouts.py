"""The table of layouts is what the interpreters' headers say."""

import subprocess
import sys

from harness import beds, interpreters

FOLDER = beds.TESTS.parent / "src/runtime/cpython"


def test_the_table_matches_the_headers(tmp_path):
    for python in interpreters.from_conda():
        python.require()

    subprocess.run([sys.executable, FOLDER / "layouts.py", tmp_path / "table"], check=True)

    assert (tmp_path / "table").read_text() == (FOLDER / "layouts.inc").read_text()
