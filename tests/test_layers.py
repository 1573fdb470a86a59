"""The folders of src/ include each other only as the table in docs/architecture.md allows."""

import re

from harness.beds import TESTS

PROJECT = TESTS.parent
SOURCE = PROJECT / "src"


def folders_from_the_bottom_up():
    section = (PROJECT / "docs/architecture.md").read_text().partition("## The source")[2]
    first_cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return re.findall(r"`(\w+)`", " ".join(first_cells))


def test_the_table_has_each_folder_once():
    folders = [path.name for path in SOURCE.iterdir() if path.is_dir()]

    assert [name for name in folders if folders_from_the_bottom_up().count(name) != 1] == []


def test_no_folder_includes_a_later_one():
    order = folders_from_the_bottom_up()
    includes = [
        (path.relative_to(SOURCE), folder)
        for path in SOURCE.rglob("*.[ch]")
        for folder in re.findall(r'^#include "([^/"]+)/', path.read_text(), re.MULTILINE)
    ]

    assert includes
    assert [
        f"{path} includes from {folder}"
        for path, folder in includes
        if folder not in order[: order.index(path.parts[0]) + 1]
    ] == []
