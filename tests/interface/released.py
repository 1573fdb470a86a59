"""The tables of this folder. They hold what brood 0.1.0 did, so no later brood may rewrite them."""

from pathlib import Path

FOLDER = Path(__file__).parent


def table(name):
    lines = (FOLDER / name).read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    assert rows
    return rows
