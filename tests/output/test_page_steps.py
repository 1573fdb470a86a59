"""The page's address, Back, and a zoom that stays where it is."""

import pytest
from profiles import NATIVE, Frame, Profile, python, shop

from report.stored import Stored

ALL = "all: 100.0%, 10.00 s"


def state(page):
    page.tab.move(0, 0)
    return page.tab.run(
        """() => [
            location.hash, position.textContent, search.value, functions.rows[0]?.textContent,
            details.hidden || picked.textContent, document.documentElement.dataset.theme,
            document.getElementById("filter-process").value, inverted.ariaPressed,
        ]"""
    )


def test_back_undoes_one_step_and_a_reload_none(show):
    page = show(shop())
    page.tab.run("() => { window.loadedOnce = true }")
    steps = [
        lambda: page.click(0.2, 3),
        lambda: page.click(0.2, 4),
        lambda: page.push("#sort-total"),
        lambda: page.push("#theme"),
        lambda: page.pick("walk"),
        lambda: (page.press("/"), page.tab.type("walk")),
        lambda: page.choose("#filter-process", "batch.py"),
        lambda: page.push("#inverted"),
    ]
    states = [state(page)]
    for step in steps:
        step()
        states.append(state(page))
        assert states[-1][1:] != states[-2][1:]

    for earlier in reversed(states[1:-1]):
        page.tab.back()
        assert state(page) == earlier
    page.tab.back()
    assert state(page) == states[0]
    assert page.tab.run("() => window.loadedOnce")

    for later in states[1:6]:
        page.tab.forward()
        assert state(page) == later
    page.tab.reload()
    assert state(page) == states[5]
    assert states[5][3:6] == [
        "0 s 0.0%9.60 s 96.0%<module> (shop/app.py)",
        "walk (shop/app.py)",
        "dark",
    ]


def test_an_address_of_the_first_release(show):
    address = "#process=batch.py&container=[host]&phase=&inverted=1&lines=0&table=0"
    page = show(shop(), address=address + "&group=unit,pid&search=walk&zoom=1.0")
    assert page.position == "write (libc.so.6): 30.0%, 1.20 s"
    assert page.text("#matched") == "60.0% matched"
    assert not page.shows("#notice")
    assert not page.shows("#panel")


def test_what_an_address_cannot_have_is_said(show):
    page = show(shop(), address="#process=nginx&state=io-wait")
    assert "process “nginx”, which no sample has" in page.text("#notice")
    assert page.shows("#notice")
    assert page.position == "all: 100.0%, 4.00 s"
    page.press("k")
    assert not page.shows("#notice")
    assert page.address == "#state=io-wait&kernel=0"

    for address, said in {
        "route=/orders": "filters by “route”, but no sample has such a label",
        "%ff=<b>": "filters by “\ufffd”",
        "group=__proto__": "group=__proto__",
        "range=0-1": "range=0-1",
        "range=length-length": "range=length-length",
        "sort=selfChange": "sort=selfChange",
        "pick=<i>nothing": "pick=<i>nothing",
        "theme=blue": "theme=blue",
        "before=1": "before=1",
        "zoom=x.99.-1": "zooms to a box that isn't there",
        "zoom=0.0&thread=gone": "thread “gone”",
    }.items():
        page.tab.run("address => { location.hash = address }", address)
        page.painted()
        assert said in page.text("#notice")
        assert page.position == ALL


def test_a_label_may_have_the_name_of_a_setting(report, tmp_path):
    profile = Stored().add(100, "f", search="a&b=c", zoom="1").add(300, "g", search="d", zoom="2")
    page = report(profile.write(tmp_path / "a.pb.gz"))
    page.choose("#filter-search", "a&b=c")
    page.choose("#filter-zoom", "1")
    page.tab.reload()
    assert page.position == "all: 100.0%, 1.00 s"
    assert page.text("#matched") == ""


@pytest.fixture
def forked():
    """The way to `small` leaves the largest line of `main`, and passes through native code."""
    sort = Frame(NATIVE, "sort", library="/usr/lib/libc.so.6")
    profile = Profile().add(500, python("main", 10), python("large", 20))
    profile.add(200, python("main", 11), sort, python("key", 30), python("small", 40))
    profile.add(100, python("main", 12), sort, python("key", 31), python("small", 40))
    return profile.add(200, python("main", 12), python("key", 31), python("other", 50))


def test_switches_keep_the_zoom_on_its_function(show, forked):
    page = show(forked, "none", "#lines=0&native=0")
    page.click(0.55, 3)
    assert page.position == "small (shop/app.py): 30.0%, 3.00 s"
    assert page.press("l") == "small (shop/app.py:40): 20.0%, 2.00 s"
    assert page.press("n") == "small (shop/app.py:40): 20.0%, 2.00 s"
    assert page.point(0.5, 2).startswith("sort")
    page.tab.move(0, 0)
    assert page.press("l") == "small (shop/app.py): 30.0%, 3.00 s"
    assert not page.shows("#notice")


def test_the_zoom_returns_to_a_frame_that_was_hidden(show, forked):
    page = show(forked, "none", "#inverted=1")
    page.click(0.55, 3)
    assert page.position == "sort (libc.so.6): 20.0%, 2.00 s"
    assert page.press("n").startswith("key (shop/app.py:30)")
    assert page.text("#notice") == "sort (libc.so.6) isn't shown now, so the zoom has moved out."
    assert page.shows("#absent")
    assert page.press("l", "n") == "sort (libc.so.6): 30.0%, 3.00 s"
    assert not page.shows("#notice")


def test_groups_and_filters_keep_the_zoom(show):
    page = show(shop())
    page.click(0.4, 4)
    page.choose("#groups", "thread")
    assert page.position == "rank (shop/app.py:50): 20.0%, 2.00 s"
    page.choose("#filter-state", "running")
    assert page.position == "rank (shop/app.py:50): 33.3%, 2.00 s"
    page.choose("#filter-state", "io-wait")
    assert page.position == "all: 100.0%, 4.00 s"
    assert "rank (shop/app.py:50) isn't shown now" in page.text("#notice")


def test_a_tooltip_goes_with_its_box(show):
    page = show(Profile().add(1, *(python(f"level_{n}") for n in range(60))), "none")
    hide = {
        "scrolling": lambda: page.on("#graph", "it.scrollTop = 200"),
        "a switch": lambda: page.press("i"),
        "a filter on frames": lambda: page.press("l"),
        "Back": page.tab.back,
    }
    for way, act in hide.items():
        assert page.point(0.5, 3)
        act()
        page.painted()
        # A browser may report the pointer again, over what is there now.
        there = page.shows("#tooltip") and page.text("#tooltip h2")
        page.tab.move(0, 0)
        assert not there or page.point(0.5, 3).startswith(there), way
        page.on("#graph", "it.scrollTop = 0")

    page.tab.move(0, 0)
    hide = {
        "scrolling": lambda: page.on("#graph", "it.scrollTop = 200"),
        "leaving the graph": lambda: page.press("/"),
        "a switch": lambda: page.press("l"),
    }
    for way, act in hide.items():
        page.on("#graph", "it.focus()")
        page.press("ArrowDown")
        assert page.shows("#tooltip")
        act()
        page.painted()
        assert not page.shows("#tooltip"), way
