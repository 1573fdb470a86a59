"""The page on a phone, under a finger, by keyboard, and before an accessibility checker."""

import pytest
from profiles import python, shop

from harness import beds
from report.stored import START, Stored

AXE = beds.BEDS / "axe" / "axe.min.js"
PHONE = (390, 800)
LONG = "Long" + 20 * "Name"


@pytest.fixture
def busy(tmp_path):
    """Two minutes with every part of the page, and names that are too long for any of them."""
    (tmp_path / "srv").mkdir()
    (tmp_path / "srv" / "app.py").write_text(f"def serve():\n    {LONG}()\n    {LONG}()\n")
    for minute in range(2):
        profile = Stored(START + 60 * minute, type="wall", comments={"host": LONG[:60]})
        for n, name in enumerate(["price", LONG, "rank"]):
            labels = dict.fromkeys(("route", "process", "container", LONG), f"{name}/{n}")
            stack = ("serve", "/srv/app.py", 2 + n % 2), (name, f"/srv/{LONG}.py", 7)
            profile.add(123_456 * (n + 1 + minute), *stack, state="running", **labels)
        pool = "_worker", "/usr/lib/python3.11/concurrent/futures/thread.py", 81
        profile.add(100_000, pool, state="sleeping").write(tmp_path / "d" / f"{minute}.pb.gz")
    return {
        "joined": ("d", "--source-dir", "."),
        "compared": ("d/1.pb.gz", "--diff", "d/0.pb.gz", "--source-dir", "."),
    }


def views_of(page):
    """Takes the page through its states."""
    yield "as it opens"
    page.pick("serve")
    page.search("price")
    page.press("Enter")
    yield "with source, a search and a tooltip"
    page.push("#show-calls")
    page.push("#values-route")
    yield "with calls and a label's table"
    page.tab.run("address => { location.hash = address }", f"route=rank/2&process=price/0&{LONG}=x")
    page.wait_until("notice.textContent")
    yield "empty, with a notice"


@pytest.mark.parametrize("kind", ["joined", "compared"])
def test_nothing_is_cut_off_on_a_phone(report, busy, kind):
    page = report(*busy[kind], size=PHONE)
    for view in views_of(page):
        too_wide = page.tab.run(
            """() => [...document.querySelectorAll(
                "html, #listing, #detail-port, .status, nav, #facts, #position, td, th button")]
                .filter(it => it.scrollWidth > it.clientWidth + 1)
                .map(it => it.outerHTML.slice(0, 80))"""
        )
        assert too_wide == [], view

    page.push("#everything")
    assert page.shows("#facts")
    assert page.shows("#position")
    figures = page.on("#functions tr", "[...it.cells].map(cell => cell.innerText).join(' ')")
    assert figures.count(" s") >= (6 if kind == "compared" else 2), figures


@pytest.mark.parametrize(
    ("kind", "scheme", "size"),
    [
        ("joined", "light", (1280, 800)),
        ("compared", "dark", (1280, 800)),
        ("joined", "dark", PHONE),
    ],
)
def test_axe_finds_no_fault(report, busy, tab, kind, scheme, size):
    beds.require(AXE.exists(), "axe-core")
    page = report(*busy[kind], address=f"#theme={scheme}", size=size)
    tab.prefer(scheme)
    tab.load_script(AXE.read_text())

    def faults():
        return tab.run(
            """async () => {
                const rules = { "target-size": { enabled: true } };
                const { violations } = await axe.run({ resultTypes: ["violations"], rules });
                return violations.flatMap(({ id, nodes }) =>
                    nodes.map(node => `${id}: ${node.html} ${node.failureSummary}`));
            }"""
        )

    for view in views_of(page):
        assert faults() == [], view
    page.on("#keys", "it.showModal()")
    assert faults() == []
    page.on("#keys-title", "it.style.opacity = 0.2")
    assert [fault.partition(":")[0] for fault in faults()] == ["color-contrast"]


def test_a_finger_zooms_picks_and_drags(report, busy):
    page = report(*busy["joined"], size=PHONE)
    page.tab.run("() => { window.onpointerdown = e => { window.pointer = e.pointerType } }")
    page.tap(page.place(0.1, 1))
    assert page.tab.run("() => window.pointer") == "touch"
    assert page.position == "rank/2: 42.1%, 8,642 s"
    assert not page.shows("#tooltip")
    page.tap(page.middle("#reset"))

    page.tab.touch(*map(page.chart_place, (0.6, 0.7, 0.9)))
    page.wait_until("location.hash.includes('range')")
    assert page.position == "all: 100.0%, 12,111 s"

    page.search("price")
    page.tap(page.middle("#next"))
    assert page.position == "price/0: 20.4%, 2,469 s"
    page.tap(page.middle("#functions tr", "price"))
    assert page.text("#picked").startswith("price (")
    assert not page.shows("#tooltip")


def test_the_focus_shows_wherever_tab_takes_it(show):
    page = show(shop().add(1, python("f")), address="#pick=walk+(shop/app.py)")
    page.press("/")
    stops = []
    while "coverage" not in stops:
        page.press("Tab")
        stop, outline = page.on(
            ":focus",
            "[it.id || it.parentElement.id, getComputedStyle(it).outline]",
        )
        assert {"solid", "2px"} <= {*outline.split()}, stop
        assert stop not in stops
        stops.append(stop)
    assert {"own", "filter-process", "graph", "values-state", "functions", "callers"} <= {*stops}

    page.on("#graph", "it.focus()")
    page.press("ArrowDown")
    *colour, _ = page.pixels("canvas", 0.3, 20, 1)[0]
    assert max(colour) < 64, "the cursor has a dark outline"
