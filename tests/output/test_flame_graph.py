"""The graph and its table. Every figure here follows from the counts in profiles.py."""

from collections import Counter

import profiles
import pytest
from profiles import Profile, python, shop

PYTHON, NATIVE, KERNEL, MATCH = (pytest.approx(hue, abs=15) for hue in (36, 208, 152, 315))
ALL = "all: 100.0%, 10.00 s"


def test_boxes_lie_where_their_time_says(show):
    page = show(shop())
    assert page.point(0.59, 1) == "gunicorn: 60.0%, 6.00 s"
    assert page.point(0.61, 1) == "batch.py: 40.0%, 4.00 s"
    assert page.point(0.29, 4) == "price (shop/app.py:41): 30.0%, 3.00 s"
    assert page.point(0.47, 5) == "0x1a2b0 (libopenblas.so.0): 5.0%, 500 ms"
    assert page.point(0.29, 5) is None
    assert [page.hue(0.2, 4), page.hue(0.4, 5), page.hue(0.9, 5)] == [PYTHON, NATIVE, KERNEL]
    assert page.hue(0.2, 5) is None


def test_captions_and_tooltip(show):
    page = show(shop())
    assert page.text("title") == "CPU time on web-7 · brood"
    assert page.text("#facts") == "2026-12-25 05:10:00 UTC · 10.00 s long · 1,000 samples"
    assert "accounted by the kernel (99.7%); lost or partial: 3 samples" in page.text("#coverage")
    legend = page.texts("#legend li")
    assert legend == ["Python 58.0%", "Native 24.0%", "Interpreter 6.0%", "Kernel 12.0%"]

    page.point(0.2, 4)
    assert "/srv/shop/app.py" in page.text("#tooltip")
    assert "50.0% of the frame above" in page.text("#tooltip")
    figures = page.texts("#tooltip dd")
    assert figures == ["30.0%", "3.00 s", "300 samples", "30.0%", "3.00 s", ""]


def test_zoom(show):
    page = show(shop())
    page.click(0.4, 4)
    assert page.point(0.74, 5).startswith("dgemm")
    assert page.point(0.76, 5).startswith("0x1a2b0")
    assert page.point(0.99, 1).startswith("gunicorn")
    page.push("#reset")
    assert page.point(0.99, 1).startswith("batch.py")


def test_search_counts_each_sample_once(show):
    page = show(shop())
    for query, share in {
        "walk": "24.0%",
        "walk|price": "64.0%",
        "flask.disp": "60.0%",
        "Price": "0.0%",
        "price (shop/app.py:42)": "10.0%",
        "(libc": "16.0%",
        "[unknown]": "4.0%",
        "_[k]": "12.0%",
        "^all$": "0.0%",
    }.items():
        assert page.search(query) == f"{share} matched", query

    page.search("app.py:4[12]")
    assert [page.hue(0.2, 4), page.hue(0.4, 4), page.hue(0.55, 4)] == [MATCH, PYTHON, MATCH]
    assert page.rows("functions") == [
        ["48.0%", "48.0%", "price (shop/app.py:41)"],
        ["10.0%", "10.0%", "price (shop/app.py:42)"],
    ]


def test_a_match_too_thin_to_draw_still_shows(show):
    profile = Profile().add(50_000, python("wide"))
    for number in range(5_000):
        profile.add(10, python(f"thin_{number}"), python("needle" if number == 0 else "hay"))
    page = show(profile, "none")
    assert page.search("needle") == "<0.1% matched"
    assert page.hue(0.5, 2) > 300
    assert page.hue(0.75, 2) == PYTHON


def test_a_name_is_found_as_the_table_spells_it(show):
    page = show(shop())
    for _, total, name in page.rows("functions"):
        assert page.search(name) == f"{total} matched", name
    assert page.search("\tprice (shop/app.py) ") == "58.0% matched"
    assert page.hue(0.2, 4) == MATCH


def test_a_search_for_a_line_finds_only_that_line(show):
    page = show(shop().add(1000, python("other", 420), process="other"), "none")
    assert page.search("app.py:42") == "5.0% matched"
    assert page.rows("functions") == [["5.0%", "5.0%", "price (shop/app.py:42)"]]
    page.pick("price")
    assert page.text("#picked") == "price (shop/app.py)"

    page.push("#lines")
    assert page.text("#matched") == "5.0% matched"
    assert page.point(0.6, 3).startswith("price (shop/app.py): 20.0%")
    assert [page.hue(0.54, 3), page.hue(0.56, 3)] == [MATCH, PYTHON]


def test_keys_go_from_match_to_match(show):
    page = show(shop().add(1, python("<module>", 90), python("price", 43), process="cron"))
    page.click(0.4, 4)
    page.press("/")
    page.tab.type("price")
    assert page.press("Enter") == "price (shop/app.py:41): 30.0%, 3.00 s"
    assert page.shows("#tooltip")
    assert page.press("m") == "price (shop/app.py:41): 18.0%, 1.80 s"
    assert page.press("m") == "price (shop/app.py:42): 10.0%, 1.00 s"
    assert page.press("Shift+M", "m", "m") == "price (shop/app.py:43): 0.1%, 10 ms"
    assert page.hue(0.5, 3) == MATCH, "the last is too thin to see without a zoom"
    assert page.press("m", "Enter") == "price (shop/app.py:41): 30.0%, 3.00 s"
    assert page.point(0.99, 4) == "price (shop/app.py:41): 30.0%, 3.00 s"


def test_a_search_that_finds_nothing_says_why(show):
    page = show(shop(), address="#native=0")
    for query, why in {
        "dgemm": "“dgemm” matches only what the switches, filters or groups leave out.",
        "zebra": "Nothing in the profile matches “zebra”.",
        "gunicorn": "Only groups match “gunicorn”, and no function.",
    }.items():
        page.search(query)
        assert page.shows("#no-rows")
        assert page.text("#no-rows") == why
    page.push("#clear-search")
    assert not page.shows("#no-rows")


def test_inverted(show):
    page = show(shop())
    page.push("#inverted")
    assert page.point(0.1, 1) == "price (shop/app.py:41): 48.0%, 4.80 s"
    assert page.point(0.1, 2) == "Flask.dispatch (flask/app.py:880): 30.0%, 3.00 s"
    assert page.point(0.4, 2) == "walk (shop/app.py:60): 18.0%, 1.80 s"
    assert page.point(0.1, 4) == "gunicorn: 30.0%, 3.00 s"
    assert page.search("walk") == "24.0% matched"


def test_table_sorts_and_counts_recursion_once(show):
    page = show(shop())
    assert page.rows("functions")[0] == ["58.0%", "58.0%", "price (shop/app.py)"]
    assert ["0.0%", "24.0%", "walk (shop/app.py)"] in page.rows("functions")
    page.push("#sort-total")
    assert page.rows("functions")[0] == ["0.0%", "96.0%", "<module> (shop/app.py)"]
    page.push("#sort-total")
    assert page.rows("functions")[0] == ["0.0%", "4.0%", "[unknown]"]
    page.push("#sort-text")
    names = [row[-1] for row in page.rows("functions")]
    assert names == sorted(names)

    page.pick("walk")
    assert page.rows("callers") == [
        ["24.0%", "<module> (shop/app.py)"],
        ["18.0%", "walk (shop/app.py)"],
    ]
    assert sorted(page.rows("callees")) == [
        ["18.0%", "price (shop/app.py)"],
        ["18.0%", "walk (shop/app.py)"],
        ["6.0%", "gc_collect (python3.12)"],
    ]


def test_filters_and_groups(show):
    page = show(shop())
    for key, choice, left in [
        ("process", "batch.py", "4.00 s"),
        ("thread", "worker-1 (12)", "1.00 s"),
        ("container", "[host]", "4.00 s"),
        ("state", "running", "6.00 s"),
    ]:
        page.choose(f"#filter-{key}", choice)
        assert page.position == f"all: 100.0%, {left}"
        page.choose(f"#filter-{key}", "")

    page.choose("#groups", "thread")
    assert page.point(0.95, 1) == "worker-1 (12): 10.0%, 1.00 s"


def test_switches_keep_the_total_and_the_zoom(show):
    page = show(shop())
    assert page.press("k") == ALL
    assert ["16.0%", "16.0%", "write (libc.so.6)"] in page.rows("functions")
    assert page.press("n") == ALL
    assert ["20.0%", "20.0%", "rank (shop/app.py)"] in page.rows("functions")
    assert ["4.0%", "4.0%", "[native]"] in page.rows("functions")
    page.click(0.1, 4)
    assert page.press("l") == "price (shop/app.py): 40.0%, 4.00 s"


def test_keyboard_alone(show):
    page = show(shop())
    assert page.press("ArrowDown", "ArrowDown", "ArrowRight").endswith("36.0%, 3.60 s")
    assert page.press("ArrowDown", "ArrowRight", "Enter").startswith("save")
    assert page.press("ArrowDown", "ArrowLeft").startswith("write")
    assert page.press("Backspace").endswith("36.0%, 3.60 s")
    assert page.press("/", *"rank", "Enter").startswith("rank")
    assert page.text("#matched") == "20.0% matched"
    page.press("Enter")
    assert page.press("Escape") == ALL
    assert page.text("#matched") == "20.0% matched"
    page.press("Escape")
    assert page.text("#matched") == ""

    page.on("#sort-text", "it.focus()")
    page.press("Tab", "ArrowDown", "Enter")
    assert page.text("#picked") == "dgemm (libopenblas.so.0)"
    page.press("t", "?")
    assert not page.shows("#panel")
    assert page.shows("#keys")


def test_theme_follows_the_system_until_switched(show):
    page = show(shop())
    background = "() => getComputedStyle(document.body).backgroundColor"
    assert page.tab.run(background) == "rgb(255, 255, 255)"
    page.tab.prefer("dark")
    page.wait_until("document.documentElement.dataset.theme === 'dark'")
    assert page.tab.run(background) == "rgb(22, 23, 26)"
    page.press("d")
    assert page.tab.run(background) == "rgb(255, 255, 255)"


def test_a_reload_restores_the_view(show):
    page = show(shop())
    page.choose("#filter-process", "batch.py")
    page.push("#inverted")
    page.search("a&b|walk")
    page.click(0.6, 1)
    page.tab.move(0, 0)
    page.tab.reload()
    assert page.position == "vfs_write_[k]: 30.0%, 1.20 s"
    assert page.text("#matched") == "60.0% matched"


def test_hostile_names_stay_text(show):
    page = show(profiles.hostile())
    shown = profiles.HOSTILE.values()
    functions = {f"{name} ({name})" for name in shown}
    assert {row[-1] for row in page.rows("functions")} == functions
    assert page.text("#title") == "CPU time on </title><b>\ufffd"
    for name in shown:
        page.choose("#filter-process", name)
        assert page.point(0.5, 1) == f"{name}: 100.0%, 10 ms"
        assert page.text("#tooltip h2") == name
    assert page.tab.run("() => window.broken") is None


def test_an_empty_profile(show):
    page = show(Profile())
    page.press("ArrowDown", "ArrowRight", "Enter", "i")
    assert page.shows("#empty")
    assert page.text("#why-empty").startswith("The profile has no samples")
    assert page.search("x") == "0.0% matched"


def test_events_are_counts(show):
    page = show(Profile(type="page-faults", unit="count", period=1000).add(5, python("f")))
    assert page.position == "all: 100.0%, 5,000"


def test_a_deep_stack_can_be_scrolled_to_its_end(show):
    page = show(profiles.deep(2500), "none")
    page.on("#graph", "it.scrollTop = it.scrollHeight")
    last_row = page.on("#graph", "it.clientHeight") / 20 - 1
    assert page.point(0.5, last_row).startswith("level_2499 ")
    page.click(0.5, last_row)
    assert page.press("l").startswith("level_2499 (shop/app.py)")


def test_a_hundred_thousand_stacks(show):
    profile = profiles.large(100_000)
    stacks = [stack for _, stack, _ in profile.samples]
    leaves = Counter(stack[-1].name for stack in stacks)
    matching = sum(any(frame.file.endswith("/m52.py") for frame in stack) for stack in stacks)

    page = show(profile)
    assert page.text("#functions td .faint") == f"{max(leaves.values()) * 10} ms"
    assert page.search("/m52.py") == f"{matching / 1000:.1f}% matched"
    page.search("")
    assert page.text("#more") == "Show more of 5,000"
    page.push("#more")
    assert len(page.rows("functions")) == 200


def test_files_of_one_name_stay_apart(show):
    page = show(profiles.namesakes())
    assert {row[-1] for row in page.rows("functions")} == {*profiles.NAMESAKES, "crc (libz.so)"}
    assert "16.7%" in page.search("billing/api")
