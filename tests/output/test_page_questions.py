"""The page's answers: by label, for own code, without idle time, by line, and over time."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from profiles import KERNEL, PACKAGES, PYTHON, Frame, python, shop

from harness import pprof
from harness.beds import BROOD
from harness.host import Host
from harness.interpreters import DEBIAN
from harness.retake import statistical
from report.stored import Stored

WORKLOADS = Path(__file__).parent / "workloads"


def seconds(text):
    number, unit = re.search(r"([\d.]+) (m?s)\b", text).groups()
    return float(number) / (1000 if unit == "ms" else 1)


@pytest.fixture(scope="module")
def acts(tmp_path_factory):
    """One recording of wall time, with the page that `record` wrote, and the acts' own times."""
    folder = tmp_path_factory.mktemp("acts")
    with Host() as host:
        shutil.copy(WORKLOADS / "acts.py", host.folder)
        workload = host.start(DEBIAN.require(), "acts.py")
        workload.wait_for_line("ready")
        options = "--mode", "wall", "-p", workload.pid, "-o", "acts.html"
        recording = host.record(*options, hz=199)
        workload.tell().wait_for_line("done")
        recording.stop()
        workload.tell()
        reports = {report["act"]: report for report in workload.finish().reports}
        page = shutil.copy(host.folder / "acts.html", folder)
        stored = shutil.copy(recording.output, folder)
    return SimpleNamespace(page=Path(page), stored=stored, reports=reports)


def test_a_recording_has_a_chart_of_its_own_times(show, acts):
    profile, wait = pprof.read(acts.stored), acts.reports["wait"]
    start, length = profile.start_ns / 1e9, profile.duration_ns / 1e9
    page = show(acts.page)
    everything = page.position
    page.drag_range(0.001, 0.999)
    assert "range=0-" in page.address
    assert page.position == everything

    page.press("w")
    dragged = [wait["start"] - start + later for later in (0.2, 0.7)]
    page.drag_range(*(time / length for time in dragged))
    first, last = map(seconds, page.text("#range").split(" to "))
    # It grows to whole bars of 50 ms, from the pixels nearest to those times.
    assert dragged[0] - 0.06 < first < dragged[0] + 0.01
    assert dragged[1] - 0.01 < last < dragged[1] + 0.06
    totals = {name.partition(" ")[0]: total for _, total, name in page.rows("functions")}
    assert not totals.keys() & {"load", "save"}
    with statistical:
        assert totals["wait"] == "100.0%"
        assert seconds(page.position) == pytest.approx(last - first, rel=0.03)
        assert seconds(page.text("#facts")) == pytest.approx(last - first, abs=0.006)


def test_report_draws_the_chart_of_one_stored_recording(report, acts):
    page = report(acts.stored, "--focus", "save")
    assert page.text("#range").startswith("0 s to ")
    save, profile = acts.reports["save"], pprof.read(acts.stored)
    during = ((save["start"] + save["end"]) / 2 * 1e9 - profile.start_ns) / profile.duration_ns
    assert page.bar_height(0.1) == 0
    with statistical:  # the thread may have had no CPU just then
        assert page.bar_height(during) > 24


def test_idle_time_is_what_the_command_line_drops(show, acts):
    def total(*options):
        command = [BROOD, "report", acts.stored, "--format", "json", "-o", "-", *options]
        return json.loads(subprocess.check_output(command))["total"]

    page = show(acts.page)
    assert seconds(page.position) == pytest.approx(total(), abs=0.006)
    assert page.search("_worker") != "0.0% matched"
    page.push("#idle")
    assert seconds(page.position) == pytest.approx(total("--no-idle"), abs=0.006)
    assert page.text("#matched") == "0.0% matched"
    assert page.texts("#filter-thread option")[1].endswith("100.0%")
    assert not show(shop().add(1, state="running")).shows("#idle")


def test_own_code_is_what_the_command_line_keeps(report, acts, write):
    library, own = python("get", 5, f"{PACKAGES}/django/db/query.py"), python("orders")
    markers = shop().add(11, library, Frame(PYTHON, "[gc]"))
    markers.add(13, own, library, library, Frame(PYTHON, "[gc]"))
    markers.add(17, Frame(PYTHON, "[truncated]"), library)
    markers.add(19, own, Frame(KERNEL, "asm_exc_page_fault"))
    for profile in acts.stored, write(markers, ".pb.gz"):
        for frames, address in ((), ""), (("--python-only",), "&native=0&kernel=0"):
            expected = report(profile, "--app-only", *frames).rows("functions")
            page = report(profile, address="#sort=self" + address)
            assert page.rows("functions") != expected
            page.push("#own")
            assert sorted(page.rows("functions")) == sorted(expected)
            assert "[no own code]" in [name for *_, name in expected]


def test_own_code_comes_to_the_first_screen(report, tmp_path):
    framework = [(f"layer_{n}", f"{PACKAGES}/django/core/base.py", n + 1) for n in range(40)]
    view, query = ("orders", "/srv/shop/views.py", 12), f"{PACKAGES}/django/db/query.py"
    profile = Stored().add(100, *framework)
    profile.add(200, *framework, view, ("get", query, 5), ("fetch", query, 70))
    profile.add(100, *framework, view, ("get", query, 6))
    page = report(profile.write(tmp_path / "a.pb.gz"))
    page.press("o")
    assert page.point(0.5, 1) == "orders (shop/views.py:12): 75.0%, 3.00 s"
    assert page.point(0.5, 2) == "get (django/db/query.py): 75.0%, 3.00 s"
    assert page.point(0.5, 3) is None
    assert page.point(0.9, 1) == "[no own code]: 25.0%, 1.00 s"

    page = report("a.pb.gz", "--app", "django/db", address="#own=1")
    assert page.point(0.4, 2) == "fetch (django/db/query.py:70): 50.0%, 2.00 s"


def test_each_label_has_a_filter_and_a_table(report, tmp_path):
    profile = Stored().add(100, "boot").add(100, "mail", job="shop.send")
    profile.add(500, "list", route="orders/<int:pk>/", tenant=7)
    profile.add(200, "list", route="/items/{item_id}", tenant=7)
    profile.add(100, "detail", route="/items/{item_id}", tenant=8, test="t.py::test_a")
    page = report(profile.write(tmp_path / "a.pb.gz"))
    assert page.texts("#lists button") == ["Functions", "Routes", "Jobs", "Tests", "tenant"]
    routes = [["50.0%", "orders/<int:pk>/"], ["30.0%", "/items/{item_id}"], ["20.0%", "[no route]"]]
    assert page.shows("#requests")
    assert page.rows("requests") == routes
    page.push("#requests tr", "orders")
    assert page.position == "all: 100.0%, 5.00 s"
    page.push("#values-route")
    assert page.rows("values") == routes
    assert page.text("#requests-title") == "Jobs"

    page.push("#values tr", "/items")
    assert page.position == "all: 100.0%, 3.00 s"
    assert page.on("#filter-route", "it.value") == "/items/{item_id}"
    assert page.rows("values") == routes
    page.push("#values-tenant")
    page.tab.reload()
    assert page.rows("values") == [["66.7%", "7"], ["33.3%", "8"]]
    assert page.texts("#filter-test option")[2] == "t.py::test_a · 33.3%"

    page.choose("#filter-route", "[no route]")
    page.choose("#groups", "job")
    assert sorted(page.point(across, 1) for across in (0.2, 0.8)) == [
        "[no job]: 50.0%, 1.00 s",
        "shop.send: 50.0%, 1.00 s",
    ]


def test_the_source_of_the_picked_function(report, acts):
    page = report(acts.stored, "--source-dir", WORKLOADS, address="#idle=0&sort=total")
    assert "warning" not in page.warnings
    page.pick("wait (")
    assert [row[1:] for row in page.rows("source")] == [
        ["16", "def wait():"],
        ["17", "    time.sleep(0.9)"],
        ["18", "    # A shorter one."],
        ["19", "    time.sleep(0.3)"],
        ["20", '    return "never sampled"'],
    ]
    times = page.texts("#source .amount")
    assert "not-for-the-page" not in page.path.read_text()
    page.press("l")
    assert page.texts("#source .amount") == times
    page.push("#show-calls")
    assert [name.partition(" ")[0] for _, name in page.rows("callers")] == ["<module>"]
    assert (times[2], times[4]) == ("", "")
    with statistical:
        assert [seconds(times[1]), seconds(times[3])] == pytest.approx([0.9, 0.3], abs=0.045)


def test_source_is_never_embedded_unasked(report, tmp_path):
    source = tmp_path / "app.py"
    source.write_text("def f():\n\treturn '</script><b>', 'Zanzibar' + 'é" + 600 * "x" + "'\n")
    Stored().add(100, ("f", str(source), 2)).write(tmp_path / "a.pb.gz")
    page = report("a.pb.gz")
    assert "Zanzibar" not in page.path.read_text()
    page.pick("f (")
    page.push("#show-lines")
    assert page.rows("source") == [["100.0%", "2", ""]]
    assert "--source-dir" in page.text("#no-source")

    page = report("a.pb.gz", "--source-dir", ".")
    page.pick("f (")
    code = page.rows("source")[1][2]
    assert code.startswith("        return '</script><b>', 'Zanzibar' + 'éxxx")
    assert code.endswith("x…")


def test_source_that_has_changed_or_is_missing(report, acts, tmp_path):
    moved = (WORKLOADS / "acts.py").read_text().replace("def save", "\n\ndef save")
    (tmp_path / "acts.py").write_text(moved)
    page = report(acts.stored, "--source-dir", ".", address="#idle=0&sort=total")
    page.pick("wait (")
    assert "acts.py has changed since it was profiled" in page.warnings
    assert page.shows("#changed")

    (tmp_path / "acts.py").unlink()
    assert "has none of the profile's files" in report(acts.stored, "--source-dir", ".").warnings


def test_a_change_that_may_be_noise_is_marked(report, tmp_path):
    Stored().add(400, "steady").add(100, "slower").write(tmp_path / "old.pb.gz")
    Stored().add(420, "steady").add(200, "slower").write(tmp_path / "new.pb.gz")
    page = report("new.pb.gz", "--diff", "old.pb.gz")

    assert [row[2] for row in page.rows("functions")] == ["+1.00 s", "~+200 ms"]
    for across, is_doubtful in (0.2, True), (0.9, False):
        assert page.point(across, 1).startswith("steady" if is_doubtful else "slower")
        assert ("may be sampling noise" in page.text("#tooltip")) == is_doubtful


def test_labels_past_the_limit_are_left_out_with_a_warning(report, tmp_path):
    profile = Stored().add(1, "f").add(1, "f", **{f"key{n:02}": "x" for n in range(60)})
    page = report(profile.write(tmp_path / "a.pb.gz"))
    assert "room for 64 labels, and leaves out those from 'key56' on" in page.warnings
    assert page.texts("#lists button")[-1] == "key55"
    assert page.on("#graph", "it.clientHeight") >= 80
