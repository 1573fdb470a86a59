"""The page that `brood report` makes of a folder, and of a comparison."""

import subprocess

import pytest
from profiles import Profile, python

from harness.beds import BROOD
from report.stored import START, Stored

RED, BLUE = (pytest.approx(hue, abs=15) for hue in (4, 214))


@pytest.fixture
def report(show, tmp_path):
    def report(*arguments):
        path = tmp_path / "report.html"
        subprocess.run([BROOD, "report", *arguments, "-o", path], cwd=tmp_path, check=True)
        return show(path)

    return report


@pytest.fixture
def minutes(tmp_path):
    """Ten minutes of half a CPU, with one more CPU in the last four, which are at another rate."""
    for minute in range(10):
        hz = 100 if minute < 6 else 20
        profile = Stored(START + 60 * minute, hz=hz).add(30 * hz, "serve", container="web")
        if minute >= 6:
            profile.add(60 * hz, "rebuild", container="batch")
        profile.write(tmp_path / "d" / f"{minute}.pb.gz")
    return "d"


def drag(page, start, end):
    box = page.tab.locator("#bars").bounding_box()
    page.tab.mouse.move(box["x"] + start * box["width"], box["y"] + 20)
    page.tab.mouse.down()
    page.tab.mouse.move(box["x"] + end * box["width"], box["y"] + 20)
    page.tab.mouse.up()
    page.tab.mouse.move(0, 0)


def bar_height(page, across):
    return page.tab.evaluate(
        """across => {
            const copy = new OffscreenCanvas(1, 48).getContext("2d");
            copy.drawImage(bars, -Math.round(across * bars.width), 0);
            const { data } = copy.getImageData(0, 0, 1, 48);
            return data.filter((alpha, i) => i % 4 === 3 && alpha > 64).length;
        }""",
        across,
    )


def test_dragging_picks_a_range(report, minutes):
    page = report(minutes)
    assert page.text("#range") == "2026-12-25 05:10:00 to 05:20:00 UTC: 0.90 CPUs"
    assert (bar_height(page, 0.15), bar_height(page, 0.95)) == (16, 48)

    drag(page, 0.75, 0.45)
    assert page.text("#range") == "2026-12-25 05:14:00 to 05:18:00 UTC: 1.00 CPUs"
    page.tab.reload()
    assert page.text("#position") == "all: 100.0%, 240.00 s"
    drag(page, 0.05, 0.05)
    assert page.rows("functions") == [["100.0%", "100.0%", "serve (srv/app.py)"]]
    page.tab.click("#all-times")
    assert page.text("#position") == "all: 100.0%, 540.00 s"


def test_the_chart_follows_filters_and_keys(report, minutes):
    page = report(minutes)
    page.tab.select_option("#filter-container", "batch")
    assert (bar_height(page, 0.15), bar_height(page, 0.95)) == (0, 48)
    page.tab.focus("#bars")
    assert page.press("ArrowLeft", "ArrowLeft", "Shift+ArrowRight") == "all: 100.0%, 120.00 s"
    assert page.press("Escape") == "all: 100.0%, 240.00 s"


def test_many_profiles_share_bars(report, tmp_path):
    for minute in range(450):
        Stored(START + 60 * minute).add(minute + 1, "f").write(tmp_path / "d" / f"{minute}.pb.gz")
    page = report("d")
    drag(page, 0.9999, 0.9999)
    assert page.text("#range").startswith("2026-12-25 12:38:00 to 12:40:00")
    assert page.text("#position") == "all: 100.0%, 8.99 s"


def test_one_profile_has_no_chart(show):
    page = show(Profile().add(1, python("f")))
    assert not page.tab.is_visible("#history")
    assert not page.tab.is_visible("#before")


def test_a_comparison(report, tmp_path):
    Stored(seconds=120).add(200, "grew").add(600, "shrank").add(200, "gone").write(
        tmp_path / "a.pb.gz"
    )
    Stored(seconds=60).add(600, "grew").add(200, "shrank").write(tmp_path / "b.pb.gz")
    page = report("b.pb.gz", "--diff", "a.pb.gz")
    assert (page.hue(0.5, 1), page.hue(0.9, 1)) == (RED, BLUE)
    assert page.point(0.5, 1) == "grew (srv/app.py): 75.0%, 6.00 s, +5.00 s"
    assert "From 1.00 s to 6.00 s" in page.text("#tooltip")
    changes = [
        ["+5.00 s", "grew (srv/app.py)"],
        ["−1.00 s", "shrank (srv/app.py)"],
        ["−1.00 s", "gone (srv/app.py)"],
    ]
    assert [row[3:] for row in page.rows("functions")] == changes

    page.press("b")
    assert page.point(0.9, 1) == "gone (srv/app.py): 20.0%, 1.00 s, −1.00 s"
    assert (page.hue(0.7, 1), page.hue(0.9, 1)) == (RED, BLUE)
    assert [row[3:] for row in page.rows("functions")] == changes
