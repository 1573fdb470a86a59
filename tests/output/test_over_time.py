"""The page that `brood report` makes of a folder, and of a comparison."""

import pytest
from profiles import Profile, python

from report.stored import START, Stored, StoredMemory

RED, BLUE = (pytest.approx(hue, abs=15) for hue in (4, 214))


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


def test_dragging_picks_a_range(report, minutes):
    page = report(minutes)
    assert page.text("#range") == "2026-12-25 05:10:00 to 05:20:00 UTC: 0.90 CPUs"
    assert (page.bar_height(0.15), page.bar_height(0.95)) == (16, 48)

    page.drag_range(0.75, 0.45)
    assert page.text("#range") == "2026-12-25 05:14:00 to 05:18:00 UTC: 1.00 CPUs"
    page.tab.reload()
    assert page.position == "all: 100.0%, 240.00 s"
    page.drag_range(0.05, 0.05)
    assert page.rows("functions") == [["100.0%", "100.0%", "serve (srv/app.py)"]]
    page.push("#all-times")
    assert page.position == "all: 100.0%, 540.00 s"


def test_the_chart_follows_filters_and_keys(report, minutes):
    page = report(minutes)
    page.choose("#filter-container", "batch")
    assert (page.bar_height(0.15), page.bar_height(0.95)) == (0, 48)
    page.on("#bars", "it.focus()")
    assert page.press("ArrowLeft", "ArrowLeft", "Shift+ArrowRight") == "all: 100.0%, 120.00 s"
    assert page.press("Escape") == "all: 100.0%, 240.00 s"


def test_many_profiles_share_bars(report, tmp_path):
    for minute in range(450):
        Stored(START + 60 * minute).add(minute + 1, "f").write(tmp_path / "d" / f"{minute}.pb.gz")
    page = report("d")
    page.drag_range(0.9999, 0.9999)
    assert page.text("#range").startswith("2026-12-25 12:38:00 to 12:40:00")
    assert page.position == "all: 100.0%, 8.99 s"


def test_one_profile_without_times_has_no_chart(show):
    page = show(Profile().add(1, python("f")))
    assert not page.shows("#history")
    assert not page.shows("#before")


def test_a_comparison(report, tmp_path):
    Stored(seconds=120).add(200, "grew").add(600, "shrank").add(200, "gone").write(
        tmp_path / "a.pb.gz"
    )
    Stored(seconds=60).add(600, "grew").add(200, "shrank").write(tmp_path / "b.pb.gz")
    page = report("b.pb.gz", "--diff", "a.pb.gz")
    assert (page.hue(0.5, 1), page.hue(0.9, 1)) == (RED, BLUE)
    assert page.point(0.5, 1) == "grew (srv/app.py): 75.0%, 6.00 s, +5.00 s"
    assert "From 1.00 s to 6.00 s" in page.text("#tooltip")
    headings = page.texts("#headings th")
    assert headings[:3] == ["Self before", "Self now", "Self change"]
    assert headings[3:] == ["Total before", "Total now", "Total change", "Function"]
    rows = [
        [*2 * ["1.00 s", "6.00 s", "+5.00 s"], "grew (srv/app.py)"],
        [*2 * ["3.00 s", "2.00 s", "−1.00 s"], "shrank (srv/app.py)"],
        [*2 * ["1.00 s", "0 s", "−1.00 s"], "gone (srv/app.py)"],
    ]
    assert page.rows("functions") == rows

    page.press("b")
    assert page.point(0.9, 1) == "gone (srv/app.py): 20.0%, 1.00 s, −1.00 s"
    assert (page.hue(0.7, 1), page.hue(0.9, 1)) == (RED, BLUE)
    assert page.rows("functions") == rows
    page.push("#sort-totalBefore")
    assert page.rows("functions")[0] == rows[1]


def test_a_comparison_by_route(report, tmp_path):
    Stored().add(100, "f", route="/a").add(300, "f", route="/old").write(tmp_path / "a.pb.gz")
    Stored().add(150, "f", route="/a").write(tmp_path / "b.pb.gz")
    page = report("b.pb.gz", "--diff", "a.pb.gz")
    page.push("#values-route")
    assert page.rows("values") == [
        ["1.00 s", "1.50 s", "+500 ms", "/a"],
        ["3.00 s", "0 s", "−3.00 s", "/old"],
    ]
    page.push("#values tr", "/a")
    assert page.text("#coverage").startswith("Shown: 1.00 s before, 1.50 s now (+50.0%). Cover")
    page.push("#values tr", "/old")
    assert page.text("#why-empty").startswith("All of this is gone")
    assert page.press("b") == "all: 100.0%, 3.00 s, −3.00 s"


def test_every_figure_is_of_what_is_shown(report, tmp_path):
    for minute, waiting in enumerate([0, 1000, 5000]):
        profile = Stored(START + 60 * minute, type="wall")
        profile.add(3000, "f", process="web", state="running", phase="compiled")
        profile.add(waiting or 1, "g", process="web", state="gil-wait", phase="gc")
        profile.add(4000, "h", process="batch", state="running", phase="interpreted")
        profile.write(tmp_path / "d" / f"{minute}.pb.gz")
    page = report("d")
    assert page.text("#facts") == "2026-12-25 05:10:00 UTC · 180.00 s long · 27,001 samples"
    assert page.texts("#filter-state option")[1:] == ["running · 77.8%", "gil-wait · 22.2%"]

    page.drag_range(0.5, 0.9)
    page.choose("#filter-process", "web")
    page.choose("#groups", "state")
    page.push("#values-state")
    assert page.point(0.75, 1).endswith(": 50.0%, 60.00 s")
    assert sorted(page.texts("#filter-state option")[1:]) == ["gil-wait · 50.0%", "running · 50.0%"]
    assert sorted(page.rows("values")) == [["50.0%", "gil-wait"], ["50.0%", "running"]]
    assert page.texts("#filter-process option")[1:] == ["web · 60.0%", "batch · 40.0%"]
    assert page.text("#facts") == "2026-12-25 05:11:00 UTC · 120.00 s long · 12,000 samples"
    assert page.text("#range").endswith("1.00 threads")

    page.drag_range(0.5, 0.5)
    assert page.text("#coverage").startswith(
        "Shown: 40.00 s, 14.8% of the profile. Phases: 75.0% compiled, 25.0% gc. "
        "Coverage of the whole: 270.01 s"
    )


def test_an_empty_result_is_explained(report, minutes):
    page = report(minutes)
    page.choose("#filter-container", "batch")
    page.drag_range(0.05, 0.15)
    assert page.shows("#empty")
    assert page.text("#why-empty") == (
        "No sample is left with container “batch” "
        "and the range 2026-12-25 05:10:00 to 05:12:00 UTC."
    )
    assert page.texts("#filter-container option")[1:] == ["web · 100.0%", "batch · 0.0%"]
    page.push("#everything")
    assert page.position == "all: 100.0%, 540.00 s"
    assert not page.shows("#empty")


def test_memory_is_shown_as_it_was_at_the_end(report, tmp_path):
    for minute in range(3):
        profile = StoredMemory(START + 60 * minute).holds(100 + 25 * minute, "load")
        profile.holds(50, "[before brood]").write(tmp_path / "d" / f"{minute}.pb.gz")
    page = report("d")
    assert page.position == "all: 100.0%, 200.0 MiB"
    assert page.text("#facts").startswith("2026-12-25 05:13:00 UTC · 400")
    assert page.rows("functions")[0] == ["75.0%", "75.0%", "load (srv/app.py)"]
    assert not page.shows("#history")
