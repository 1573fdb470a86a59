"""Traces as Perfetto's own trace processor reads them."""

import json
import shutil
from collections import Counter

import pytest

from harness import perfetto
from harness.host import Host
from harness.interpreters import DEBIAN
from harness.ledger import as_shown
from harness.retake import statistical


def record(host, *arguments):
    outputs = "-o", "run.trace.json", "-o", "run.folded", "--no-lines", "--group-by", "none"
    run = host.run(host.brood, "record", "-F", 4999, *outputs, *arguments)
    return perfetto.slices(host.folder / "run.trace.json"), run.reports


def own_times(slices):
    """The nanoseconds in which each stack had no slice below it."""
    times = Counter()
    for each in slices:
        times[each.stack] += each.ns
        times[each.stack[:-1]] -= each.ns
    return +times


@pytest.fixture(scope="module")
def odd_names():
    with Host() as host:
        yield host, *record(host, "--", DEBIAN, "names.py")


def test_each_stack_is_one_that_was_sampled(odd_names):
    host, slices, _ = odd_names
    lines = (host.folder / "run.folded").read_text().split("\n")[:-1]
    folded = {tuple(line.rpartition(" ")[0].split(";")) for line in lines}

    assert len(slices) > 100
    assert own_times(slices).keys() <= folded


def test_callers_are_parents_and_names_are_text(odd_names):
    _, slices, reports = odd_names
    found = {tuple(n for n in each.stack if n.endswith(".py)")) for each in slices}

    assert reports
    for report in reports:
        stack = report["stack"]
        texts = [as_shown(f"{name} ({file.removeprefix('/tmp/')})") for name, file, _ in stack]
        assert tuple(texts) in found


def test_threads_processes_and_states(host):
    slices, reports = record(host, "--mode", "wall", "--", DEBIAN, "thread_then_process.py")

    jobs = [each for each in slices if each.stack[-1].startswith("job (")]
    assert {each.process for each in jobs} == {"thread_then_process.py"}
    assert {(each.pid, each.tid) for each in jobs} == {(r["pid"], r["tid"]) for r in reports}
    assert f'the "<worker>" ({reports[0]["tid"]})' in {each.thread for each in jobs}
    assert all(each.stack[-2].startswith("timed (") for each in jobs)

    times = own_times(slices)
    assert all(stack[-1].startswith("[") for stack in times)
    asleep = sum(times[s] for s in times if s[-1] == "[sleeping]" and jobs[0].stack[-1] in s)
    with statistical:
        assert asleep / 1e9 == pytest.approx(sum(r["wall"] for r in reports), rel=0.05)


def test_a_name_that_ends_in_a_backslash_does_not_spoil_the_file(host):
    shutil.copy(host.folder / "busy.py", host.folder / "odd\\")
    slices, _ = record(host, "--", DEBIAN, "odd\\", 0.05)

    assert any(s.process.startswith("odd\\") and s.stack[-1].startswith("busy (") for s in slices)
    events = json.loads((host.folder / "run.trace.json").read_text())["traceEvents"]
    assert {e["args"]["name"] for e in events if e["name"] == "process_name"} == {"odd\\"}
