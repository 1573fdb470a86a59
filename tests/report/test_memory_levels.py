"""Stored memory profiles: in each output, joined over time, and compared."""

import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest

from harness import beds
from harness.go import go_pprof
from report.stored import MIB, START, Stored, StoredMemory

LOAD, PARSE, REMEMBER = (("load", "/srv/app.py", 3), ("load", "/srv/app.py", 8), "remember")


@pytest.fixture
def shop(tmp_path):
    profile = StoredMemory().holds(120, "main", LOAD, process="web", route="/cart")
    profile.holds(30, "main", PARSE, process="web").holds(20, "[before brood]", process="web")
    profile.holds(30, "main", REMEMBER, pid=8, process="worker", memory="pooled")
    return profile.write(tmp_path / "shop.pb.gz")


def total(report, *arguments):
    return json.loads(report(*arguments, "--format", "json").stdout)["total"] / MIB


def test_the_list_is_of_lines_in_mebibytes(report, shop):
    text = report(shop).stdout
    assert text.splitlines()[:2] == [
        "memory on web-7, at 2026-12-25 05:11:00 UTC",
        "Coverage: 200.0 MiB in the profile, 200.0 MiB accounted by the kernel (100.0%); "
        "without a stack: 20.0 MiB [before brood]; nothing lost.",
    ]
    assert "  60.0% 120.0 MiB  /cart\n" in text
    assert "Line (native memory charged to its Python caller)" in text
    assert "  60.0% 120.0 MiB    60.0% 120.0 MiB  load (srv/app.py:3)\n" in text
    assert "  15.0%  30.0 MiB    15.0%  30.0 MiB  load (srv/app.py:8)\n" in text
    assert re.search(r"90.0% +180.0 MiB .* main", report(shop, "--tree", "--group-by=none").stdout)
    assert re.search(r"20.0 MiB +\[before brood\]", report(shop, "--app-only").stdout)


def test_json_and_groups_are_in_bytes(report, shop):
    answer = json.loads(report(shop, "--group-by", "memory", "--format", "json").stdout)
    assert (answer["measure"], answer["unit"]) == ("inuse_space", "bytes")
    assert {group["labels"]["memory"]: group["total"] / MIB for group in answer["groups"]} == {
        "own": 150,
        "pooled": 30,
        "[no memory]": 20,
    }
    assert (answer["functions"][0]["name"], answer["functions"][0]["self"]) == ("load", 150 * MIB)
    assert "accounted" not in report(shop, "--where", "memory=own").stdout


def test_folded_counts_are_bytes_and_read_back(report, shop):
    stacks = report.stacks(shop)
    assert stacks["web;main (srv/app.py:1);load (srv/app.py:3)"] == 120 * MIB
    report(shop, "-o", "shop.folded")
    assert report.stacks("shop.folded", "--folded-mode", "memory") == stacks
    assert total(report, "shop.folded", "--folded-mode", "memory") == 200


def test_go_reads_memory_in_use_and_brood_reads_it_again(report, shop):
    report(shop, "-o", "copy.pb.gz")
    top = go_pprof("-top", "-inuse_space", report.folder / "copy.pb.gz")
    assert "Type: inuse_space" in top
    assert re.search(r"150MB +75.00% .* load", top)
    assert "PeriodType: space bytes\nPeriod: 524288" in go_pprof(
        "-raw", report.folder / "copy.pb.gz"
    )
    assert report("copy.pb.gz").stdout == report(shop).stdout


def test_svg_boxes_are_as_wide_as_their_bytes(report, shop):
    report(shop, "-o", "shop.svg")
    svg = "{http://www.w3.org/2000/svg}"
    image = ElementTree.parse(report.folder / "shop.svg")
    widths = {
        box.findtext(f"{svg}title"): float(box.find(f"{svg}rect").get("width"))
        for box in image.iter(f"{svg}g")
    }
    whole = widths["all: 100.0%, 200.0 MiB"]

    assert widths["[before brood]: 10.0%, 20.0 MiB"] / whole == pytest.approx(0.1, abs=0.002)
    assert widths["worker: 15.0%, 30.0 MiB"] / whole == pytest.approx(0.15, abs=0.002)
    assert "memory on web-7, at 2026-12-25 05:11:00 UTC" in image.getroot().itertext()


def test_speedscope_has_a_profile_in_bytes_for_each_process(report, shop):
    schema = beds.BEDS / "speedscope" / "file-format-schema.json"
    beds.require(schema.exists(), "speedscope")
    document = json.loads(report(shop, "--format", "speedscope", "-o", "-").stdout)
    jsonschema.validate(document, json.loads(schema.read_text()))
    frames = [frame["name"] for frame in document["shared"]["frames"]]
    assert {
        (profile["name"], profile["unit"], frames[stack[-1]], weight / MIB)
        for profile in document["profiles"]
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True)
    } == {
        ("web (7)", "bytes", "load (srv/app.py:3)", 120),
        ("web (7)", "bytes", "load (srv/app.py:8)", 30),
        ("web (7)", "bytes", "[before brood]", 20),
        ("worker (8)", "bytes", "remember (srv/app.py:1)", 30),
    }


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("-o a.trace.json", "a timeline shows time, and these profiles are of memory"),
        ("--calls load", "--calls shows time, and these profiles are of memory"),
        ("--blocking 1s", "--blocking shows time, and these profiles are of memory"),
        ("--diff shop.pb.gz --scale duration", "memory is a level"),
    ],
)
def test_questions_of_time_are_refused(report, shop, options, reason):
    assert reason in report.error(shop, *options.split(), status=2)


def test_memory_and_time_are_neither_joined_nor_compared(report, shop):
    cpu = Stored().add(1, "main").write(report.folder / "cpu.pb.gz")
    for pair in (shop, cpu), (cpu, shop):
        assert f"{cpu} measures CPU time and {shop} measures memory" in report.error(*pair)
    assert "cannot compare memory with CPU time" in report.error(shop, "--diff", cpu)


@pytest.fixture
def minutes(tmp_path):
    """A daemon's ten minutes. A server leaks 10 MiB in each, and has a new worker of 50 MiB."""
    for minute in range(10):
        name, start = f"brood-20261225T05{10 + minute}00Z.pb.gz", START + 60 * minute
        Stored(start).add(100, "serve").write(tmp_path / "d" / name)
        profile = StoredMemory(start).holds(100 + 10 * minute, "leak", memory="pooled")
        profile.holds(50, "work", pid=100 + minute).write(tmp_path / "d" / "memory" / name)
    return "d/memory"


def test_of_profiles_that_follow_each_other_only_the_last_counts(report, minutes):
    result = report(minutes)
    assert "at 2026-12-25 05:20:00 UTC" in result.stdout
    assert "240.0 MiB in the profile, 240.0 MiB accounted" in result.stdout
    assert "of 10 profiles only d/memory/brood-20261225T051900Z.pb.gz counts" in result.stderr
    assert total(report, minutes, "--until", "2026-12-25T05:13") == 170
    assert total(report, *sorted((report.folder / minutes).iterdir(), reverse=True)) == 240


def test_once_all_processes_have_ended_there_is_no_memory(report, minutes):
    StoredMemory(START + 600).write(report.folder / minutes / "brood-20261225T052000Z.pb.gz")
    assert total(report, minutes) == 0


def test_a_selected_process_that_has_ended_is_shown_as_last_seen(report, minutes):
    text = report(minutes, "--pids", 103).stdout
    assert "at 2026-12-25 05:14:00 UTC\nCoverage: 50.0 MiB in the profile;" in text


def test_hosts_and_processes_of_one_time_add_up_but_no_process_counts_twice(report, minutes):
    for minute in range(3):
        other = StoredMemory(START + 60 * minute + 30, comments={"host": "web-8"})
        other.holds(1000 + minute, "leak").write(report.folder / "other" / f"{minute}.pb.gz")
    assert total(report, minutes, "other") == 240 + 1002
    beside = StoredMemory(START + 550, 10).holds(180, "leak").holds(3, "cron", pid=9)
    assert total(report, minutes, beside.write(report.folder / "a.pb.gz")) == 240 + 3


def test_profiles_without_a_time_are_added_with_a_warning(report):
    paths = [StoredMemory(0).holds(5, "f").write(report.folder / f"{n}.pb.gz") for n in "ab"]
    assert "are added up" in report(*paths).stderr
    assert total(report, *paths) == 10


def test_a_folded_copy_stands_in_for_a_damaged_level(report, minutes):
    last = report.folder / minutes / "brood-20261225T051900Z.pb.gz"
    report(last, "-o", last.with_name("brood-20261225T051900Z.folded"))
    last.write_bytes(last.read_bytes()[:40])
    assert total(report, minutes) == 240


def test_the_daemons_folder_gives_time_and_kills_are_read_by_name(report, minutes):
    result = report("d")
    assert (result.stderr, result.stdout.split(" on ")[0]) == ("", "CPU time")
    kill = report.folder / minutes / "oom-20261225T052005Z-55.pb.gz"
    StoredMemory(START + 605, 0).holds(900, "hoard", pid=55).write(kill)
    assert f"1 profile of an OOM kill, to be read by name: {kill.name}" in report(minutes).stderr
    assert (total(report, minutes), total(report, kill)) == (240, 900)


def test_a_comparison_is_of_the_levels_at_both_ends(report, minutes):
    result = report(minutes, "--diff-until", "2026-12-25T05:19")
    assert "not scaled: 230.0 MiB before, 240.0 MiB now" in result.stdout
    assert re.search(r"\+10.0 MiB +180.0 MiB +190.0 MiB .* leak", result.stdout)
    assert "both sides" not in result.stderr
    assert "work (" not in result.stdout


@pytest.mark.parametrize("focus", [[], ["--focus", "load"]])
def test_the_gate_sees_a_small_program_grow_between_runs(report, focus):
    for pid, size in enumerate([20, 21, 26], 1):
        profile = StoredMemory(seconds=pid).holds(size, "load", pid=pid)
        profile.write(report.folder / f"{size}.pb.gz")
    gate = ["--diff", "20.pb.gz", *focus, "--fail-if-grew"]
    assert "+6.0 MiB (+30.0%)" in report("26.pb.gz", *gate, 20, status=3).stderr
    report("26.pb.gz", *gate, 40)
    report("21.pb.gz", *gate, 0)


def test_samples_beyond_the_kernels_figure_are_noise(report):
    StoredMemory().holds(20, "load").write(report.folder / "old.pb.gz")
    lucky = StoredMemory().holds(26, "load")
    lucky.comments["accounted_bytes"] = 20 * MIB
    report(lucky.write(report.folder / "new.pb.gz"), "--diff", "old.pb.gz", "--fail-if-grew", 10)


def test_pooled_growth_leads_to_brood_heap(report, shop, minutes):
    assert "brood heap" not in report(shop).stdout
    assert "`sudo brood heap -p 8 -d 30s`" in report(shop, "--pids", 8).stdout
    assert "Most of the growth, 190.0 MiB, is pooled" in report(minutes).stdout

    # What has grown since the base counts, and not what is largest.
    for name, own, pooled in ("a", 500, 10), ("b", 505, 40), ("c", 600, 45):
        profile = StoredMemory().holds(own, "load").holds(900, "cache", pid=9, memory="pooled")
        profile.holds(pooled, "parse", memory="pooled").write(report.folder / f"{name}.pb.gz")
    advice = r"30.0 MiB, is pooled: .* the lines may mislead.* heap -p 7 "
    assert re.search(advice, report("b.pb.gz", "--diff", "a.pb.gz").stdout)
    assert "brood heap" not in report("c.pb.gz", "--diff", "b.pb.gz").stdout


def test_brood_heap_is_advised_only_for_a_process_that_runs_python(report):
    profile = StoredMemory().holds(90, ("palloc", "", 0), pid=5, memory="pooled")
    profile.holds(10, "remember", pid=8, memory="pooled").write(report.folder / "host.pb.gz")

    assert "`sudo brood heap -p 8 -d 30s`" in report("host.pb.gz").stdout
    assert "the lines may mislead.\n" in report("host.pb.gz", "--pids", 5).stdout
