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


def test_a_filter_does_not_change_how_shares_are_scaled(report, tmp_path):
    (tmp_path / "old.folded").write_text("f 10\n")
    options = "-", "--diff", "old.folded", "--focus", "^f", "-o", "-"
    assert report(*options, input=b"f 5\ng 25\n").stdout == "f 30 5\n"


def test_the_losses_of_the_base_are_shown(report, tmp_path):
    Stored(comments={"lost.ring_full": 900}).add(1, "main").write(tmp_path / "lossy.pb.gz")
    assert "900 samples dropped" in report("d/new.pb.gz", "--diff", "lossy.pb.gz").stdout


def test_a_profile_on_both_sides_is_pointed_out(report):
    start, middle, end = (f"@{START + seconds}" for seconds in (0, 30, 60))
    now = "d", "--since", middle, "--until", end
    halves = report(*now, "--diff-since", start, "--diff-until", middle)
    assert "warning: 1 profile is on both sides" in halves.stderr
    assert report(*now, "--diff-until", start).stderr == ""


def test_a_folded_comparison_is_not_taken_for_a_profile(report):
    report("d/new.pb.gz", "--diff", "d/old.pb.gz", "-o", "diff.folded")
    assert "is a comparison" in report.error("diff.folded")
    assert report.stacks("-", input=b"worker 1 5\nmain 7\n") == {"worker 1": 5, "main": 7}


def test_a_comparison_that_cannot_be_written_is_not_saved_as_half_of_one(report):
    error = report.error("d/new.pb.gz", "--diff", "d/old.pb.gz", "--format=text", "-o", "/dev/full")
    assert error == "brood: error: cannot write /dev/full: No space left on device\n"
