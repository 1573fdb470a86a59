"""Comparing with a base."""

import re
from xml.etree import ElementTree

import pytest

from report.stored import START, Stored

SVG = "{http://www.w3.org/2000/svg}"
DAY = 86400


@pytest.fixture(autouse=True)
def folder(tmp_path):
    """The base is three times as long, at another rate, and an edit has moved `same`."""
    old = Stored(START - DAY, 180, hz=50).add(450, "main", ("same", "/srv/app.py", 7))
    old.add(150, "main", "grew").add(300, "main", "gone").write(tmp_path / "d" / "old.pb.gz")
    new = Stored(START, 60).add(300, "main", ("same", "/srv/app.py", 9))
    new.add(400, "main", "grew").add(50, "main", "new").write(tmp_path / "d" / "new.pb.gz")


def test_the_lists_are_normalised_for_duration(report):
    text = report("d/new.pb.gz", "--diff", "d/old.pb.gz").stdout
    assert "6.00 s before, 7.50 s now (+25.0%)" in text
    assert text.split("\n")[4:] == [
        "   Self   Before      Now    Total  Functions that grew",
        "+3.00 s   1.00 s   4.00 s  +3.00 s  grew (srv/app.py)",
        "+0.50 s   0.00 s   0.50 s  +0.50 s  new (srv/app.py)",
        "",
        "   Self   Before      Now    Total  Functions that shrank",
        "-2.00 s   2.00 s   0.00 s  -2.00 s  gone (srv/app.py)",
        "",
    ]
    for base in (["--diff-ago", "1d", "--until", f"@{START + 180}"], ["--diff-until", f"@{START}"]):
        assert report("d", "--since", f"@{START}", *base).stdout == text


def test_folded_stacks_and_the_tree_have_both_sides(report):
    options = "d/new.pb.gz", "--diff", "d/old.pb.gz", "--focus", "gone|grew"
    assert report(*options, "-o", "-").stdout == (
        "main (srv/app.py);gone (srv/app.py) 200 0\nmain (srv/app.py);grew (srv/app.py) 100 400\n"
    )
    assert re.search(
        r"\+1.00 s +main .*\n.*\+3.00 s +grew .*\n.*-2.00 s +gone",
        report(*options, "--tree").stdout,
    )


def test_without_a_duration_shares_are_compared(report, tmp_path):
    (tmp_path / "old.folded").write_text("a 10\nb 30\n")
    assert "scaled to the same total" in report("-", "--diff", "old.folded", input=b"a 1").stdout
    result = report("-", "--diff", "old.folded", "-o", "-", input=b"a 200\nb 200\n")
    assert result.stdout == "a 100 200\nb 300 200\n"


def test_the_picture_is_red_and_blue(report, tmp_path):
    report("d/new.pb.gz", "--diff", "d/old.pb.gz", "-o", "diff.svg")
    boxes = {}
    for group in ElementTree.parse(tmp_path / "diff.svg").iter(f"{SVG}g"):
        box = group.find(f"{SVG}rect")
        hue, saturation, _ = map(int, re.findall(r"\d+", box.get("fill")))
        colour = {4: "red", 214: "blue"}[hue] if saturation else "grey"
        seconds = round(7.5 * float(box.get("width")) / 1176, 1)
        boxes.setdefault(group.findtext(f"{SVG}title").split()[0], []).append((colour, seconds))

    assert boxes["grew"] == [("red", 4), ("red", 1)]
    assert boxes["same"] == [("grey", 3), ("grey", 3)]
    assert (boxes["new"], boxes["gone"]) == ([("red", 0.5)], [("blue", 2)])
