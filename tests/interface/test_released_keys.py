"""The metrics, JSON keys and labels of brood 0.1.0 are all still there."""

import json
import re
from collections import defaultdict

from daemons import Daemon
from released import table

from harness.interpreters import DEBIAN

WAITER = """
import asyncio

async def main():
    asyncio.current_task().set_name("checkout")
    asyncio.get_running_loop().call_later(0.05, lambda: print("ready", flush=True))
    await asyncio.sleep(1000)

asyncio.run(main())
"""


def start_waiter(host):
    (host.folder / "waiter.py").write_text(WAITER)
    return host.start(DEBIAN, "waiter.py").wait_for_line("ready")


def leaves(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}".removeprefix("."))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, f"{path}[]")
    else:
        yield path, value


def checked_values(output, text):
    """The values at each path, once the released paths are seen to be there with their types."""
    values = defaultdict(set)
    for path, value in leaves(json.loads(text)):
        values[path].add(value)
    released = {path: types for name, path, *types in table("json.txt") if name == output}

    assert released
    assert released.keys() - values.keys() == set()
    for path, types in released.items():
        found = {"null" if value is None else type(value).__name__ for value in values[path]}
        assert found <= set(types), path
    return values


def test_dump(host):
    waiter = start_waiter(host)

    dump = host.run(host.brood, "dump", "--json", "--tasks", "--interpreter-frames")

    values = checked_values("dump", dump.stdout)
    assert values["processes[].pid"] == values["processes[].threads[].tid"] == {waiter.pid}
    assert values["processes[].name"] == {"waiter.py"}
    assert values["processes[].threads[].name"] == {"MainThread"}
    assert values["processes[].tasks[].name"] == {"checkout"}
    assert values["processes[].threads[].frames[].kind"] >= {"python", "native", "interpreter"}


def test_timelines_and_labels(host):
    waiter = start_waiter(host)
    trace, speedscope = host.folder / "a.trace.json", host.folder / "a.speedscope.json"

    options = ["--mode", "wall", "--tasks", "-d", "500ms", "-o", trace, "-o", speedscope]
    profile = host.record("-p", waiter.pid, *options, hz=50).finish()

    values = checked_values("trace", trace.read_text())
    assert values["traceEvents[].ph"] >= {"M", "X"}
    assert values["traceEvents[].cat"] >= {"python", "native", "state"}
    assert values["traceEvents[].name"] >= {"brood", "process_name", "thread_name", "[sleeping]"}
    values = checked_values("speedscope", speedscope.read_text())
    assert (values["profiles[].type"], values["profiles[].unit"]) == ({"sampled"}, {"nanoseconds"})

    assert profile.sample_types == [("samples", "count"), ("wall", "nanoseconds")]
    assert profile.comments.keys() >= {"brood.format", "brood.host", "brood.accounted_ns"}
    assert {label for sample in profile.samples for label in sample.labels.items()} >= {
        ("pid", waiter.pid),
        ("tid", waiter.pid),
        ("process", "waiter.py"),
        ("thread", "MainThread"),
        ("task", "checkout"),
        ("state", "sleeping"),
    }


def test_metrics(host):
    daemon = Daemon(host)
    daemon.wait_for_profiles(1)
    profiles = daemon.stop()
    text = daemon.metrics_file.read_text()

    types = dict(re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE))
    series = dict(line.split() for line in text.splitlines() if not line.startswith("#"))
    released = table("metrics.txt")
    assert [row for row in released if types.get(row[1].partition("{")[0]) != row[0]] == []
    assert [name for _, name in released if name not in series] == []
    assert float(series["brood_profiles_written_total"]) == len(profiles)
