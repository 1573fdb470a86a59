"""Chrome traces and speedscope files."""

import json
import signal
from collections import defaultdict

import jsonschema
import pytest
from playwright.sync_api import expect

from harness import beds
from harness.browser import chromium_tab
from harness.host import FAVOURED, Host
from harness.interpreters import DEBIAN
from harness.retake import statistical

OUTPUTS = ("-o", "run.trace.json", "-o", "run.speedscope.json")
SPEEDSCOPE = beds.BEDS / "speedscope"


def load(host, name):
    return json.loads((host.folder / name).read_text())


def slices(trace, function=""):
    events = trace["traceEvents"]
    return [e for e in events if e["ph"] == "X" and e["name"].startswith(function)]


def assert_well_nested(trace):
    assert slices(trace)
    ends = defaultdict(list)
    for event in sorted(slices(trace), key=lambda event: (event["ts"], -event["dur"])):
        outer, end = ends[event["pid"], event["tid"]], event["ts"] + event["dur"]
        while outer and outer[-1] <= event["ts"] < end:
            outer.pop()
        assert event["dur"] >= 0
        assert not outer or end <= outer[-1] or not event["dur"]
        outer += [end] * bool(event["dur"])


@pytest.fixture(scope="module")
def jobs():
    with Host() as host:
        command = (DEBIAN, "thread_then_process.py")
        run = host.run(host.brood, "record", "--mode", "wall", *OUTPUTS, "--", *command)
        assert len(run.reports) == 2
        yield host, run.reports


def test_one_trace_has_a_second_of_the_job_on_each_track(jobs):
    host, reports = jobs
    trace = load(host, "run.trace.json")
    names = {
        (e["name"], e["pid"], e["tid"]): e["args"].get("name")
        for e in trace["traceEvents"]
        if e["ph"] == "M"
    }

    assert_well_nested(trace)
    starts = []
    for report in reports:
        track = (report["pid"], report["tid"])
        job = [e for e in slices(trace, "job (") if (e["pid"], e["tid"]) == track]
        with statistical:
            assert sum(e["dur"] for e in job) / 1e6 == pytest.approx(report["wall"], rel=0.05)
        assert names["process_name", *track] == "thread_then_process.py"
        starts.append(min(e["ts"] for e in job) / 1e6)

    in_thread, in_process = reports
    assert in_thread["pid"] != in_process["pid"]
    assert names["thread_name", in_thread["pid"], in_thread["tid"]].startswith('the "<worker>"')
    with statistical:
        assert starts[1] - starts[0] == pytest.approx(
            in_process["start"] - in_thread["start"], abs=0.1
        )


def test_the_speedscope_file_passes_its_schema_and_opens_in_it(jobs):
    host, reports = jobs
    beds.require((SPEEDSCOPE / "index.html").exists(), "speedscope")
    document = load(host, "run.speedscope.json")

    jsonschema.validate(document, json.loads((SPEEDSCOPE / "file-format-schema.json").read_text()))
    frames = [frame["name"] for frame in document["shared"]["frames"]]
    for report in reports:
        (track,) = (p for p in document["profiles"] if p["name"].endswith(f"({report['tid']})"))
        stacks = zip(track["samples"], track["weights"], strict=True)
        job = sum(ns for stack, ns in stacks if any(frames[f].startswith("job (") for f in stack))
        with statistical:
            assert job / 1e9 == pytest.approx(report["wall"], rel=0.05)

    with chromium_tab() as tab:
        tab.goto((SPEEDSCOPE / "index.html").as_uri())
        tab.set_input_files("input[type=file]", host.folder / "run.speedscope.json")
        expect(tab.get_by_text(document["profiles"][0]["name"]).first).to_be_visible(timeout=60_000)
        expect(tab.get_by_text(f"(1/{len(document['profiles'])})").first).to_be_visible()


def test_time_order_is_kept_and_ctrl_c_leaves_valid_files(host):
    brood = host.start(*FAVOURED, host.brood, "record", "-F", 4999, *OUTPUTS)
    brood.wait_for_sampling()
    host.introduce(DEBIAN)
    first, second = host.run(DEBIAN, "busy.py", 0.2, DEBIAN, "waiting.py", 0.2).reports
    brood.signal(signal.SIGINT).finish()
    trace, document = load(host, "run.trace.json"), load(host, "run.speedscope.json")

    before, after = slices(trace, "busy ("), slices(trace, "after_waiting (")
    assert max(e["ts"] + e["dur"] for e in before) <= min(e["ts"] for e in after)
    assert_well_nested(trace)

    frames = [frame["name"].split()[0] for frame in document["shared"]["frames"]]
    (track,) = (p for p in document["profiles"] if p["name"].endswith(f"({first['tid']})"))
    order = [
        frames[f]
        for stack in track["samples"]
        for f in stack
        if frames[f] in ("busy", "after_waiting")
    ]
    assert order == sorted(order, reverse=True)
    assert set(order) == {"busy", "after_waiting"}
    with statistical:
        assert sum(e["dur"] for e in before) / 1e6 == pytest.approx(first["seconds"], rel=0.15)
        assert sum(e["dur"] for e in after) / 1e6 == pytest.approx(second["seconds"], rel=0.15)


def test_tasks_that_share_a_name_have_a_track_each(host):
    program = """
import asyncio
async def alpha(): await asyncio.sleep(0.7)
async def beta(): await asyncio.sleep(0.7)
async def main(): await asyncio.wait([asyncio.create_task(f(), name="w") for f in (alpha, beta)])
asyncio.run(main())
"""
    host.run(
        host.brood, "record", "--mode", "wall", "--tasks", *OUTPUTS, "--", DEBIAN, "-c", program
    )
    trace = load(host, "run.trace.json")

    alpha, beta = (max(slices(trace, f), key=lambda e: e["dur"]) for f in ("alpha (", "beta ("))
    assert alpha["tid"] != beta["tid"]
    with statistical:
        assert min(alpha["dur"], beta["dur"]) > 300_000
