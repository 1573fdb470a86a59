"""Why does it hang? `brood dump PID --merge --locals`."""

import json
import time
from pathlib import Path

import pytest

from harness import interpreters
from harness.interpreters import DEBIAN
from harness.process import eventually
from harness.retake import statistical

SCREEN = 40  # lines
OTHERS = {
    "huge": ("<int>", "<long>"),
    "long_": ("'" + "x" * 60 + "'...",),
    "account": ("<Account>",),
    "password": ("<Password>",),
    "items": ("<list>",),
    "settle": ("<function>",),
    "plain": ("<tuple>",),
    "values": ("<dict>",),
}


def all_asleep(process):
    states = Path(f"/proc/{process.popen.pid}/task").glob("*/stat")
    return all(state.read_text().rpartition(")")[2].split()[0] == "S" for state in states)


def start_hung(host, python, delay=0):
    hung = host.start(python, "hung.py", delay)
    hung.wait_until(lambda: len(hung.reports) == 3)
    eventually(lambda: all_asleep(hung))
    return hung, {report["name"]: report for report in hung.reports}


def dump(host, *options):
    return json.loads(host.run(host.brood, "dump", "--json", *options).stdout)["processes"]


def locals_by_function(stack):
    return {f["name"].split(".")[-1]: f["locals"] for f in stack["frames"] if f["kind"] == "python"}


def test_the_deadlock_leads_and_fits_on_a_screen(host):
    hung, _ = start_hung(host, DEBIAN, delay=0.2)

    text = host.run(host.brood, "dump", hung.pid, "--merge", "--locals").stdout

    heads = [
        line.split(":")[0].split(" (")[0].strip() for line in text.splitlines() if ": sl" in line
    ]
    assert heads[:2] == ["Thread pay", "Thread audit"]
    assert sorted(heads[2:]) == ["20 threads", "Thread MainThread"]
    assert len(text.splitlines()) <= SCREEN
    assert text.count("wait_for_work (") == 1
    assert "number = 0 | 1 | 2 | ...\n" in text
    assert "order = 4711" in text
    assert text.count(": sleeping for ") == len(heads)
    assert "secret" not in text
    assert "code has run" not in hung.stdout


@interpreters.only("debian", "2.7", "3.6", "3.10", "3.12", "3.14t", "3.15")
def test_values_read_as_python_gives_them(host, python):
    hung, said = start_hung(host, python)

    (process,) = dump(host, hung.pid, "--locals", "--python-only")

    (found,) = (locals_by_function(t) for t in process["threads"] if t["name"] == "pay")
    expected = {name: text.removesuffix("L") for name, text in said["pay"]["locals"].items()}
    assert len(expected) > len(OTHERS)
    assert found["settle"] == said["settle"]["locals"]
    for name, texts in OTHERS.items():
        assert found["pay"].pop(name) in texts
    assert found["pay"] == {name: text for name, text in expected.items() if name not in OTHERS}


def test_how_long_each_has_waited(host):
    hung, said = start_hung(host, DEBIAN, delay=0.7)

    before = time.time()
    threads = {thread["name"]: thread for thread in dump(host, hung.pid)[0]["threads"]}
    after = time.time()

    assert "locals" not in threads["pay"]["frames"][0]
    assert "  It has waited for " in host.run(host.brood, "dump", hung.pid).stdout
    pay, audit = said["settle"]["since"], said["audit"]["since"]
    with statistical:
        assert before - pay <= threads["pay"]["waited"] <= after - pay
        assert threads["pay"]["waited"] - threads["audit"]["waited"] == pytest.approx(
            audit - pay, abs=0.1
        )


def test_equal_stacks_of_several_processes_merge(host):
    pids = [start_hung(host, DEBIAN)[0].pid for _ in range(2)]

    first, second = dump(host, *pids, "--merge")

    assert [first["pid"], second["pid"]] == pids
    for process in first, second:
        assert sorted(len(thread["merged"]) for thread in process["threads"]) == [1, 1, 1, 20]
    assert "40 threads" in host.run(host.brood, "dump", *pids, "--merge").stdout
    assert "unexpected argument 'web'" in host.run(host.brood, "dump", "web", status=2).stderr


def test_tasks_have_their_own_and_a_running_thread_its_steady_ones(host):
    program = """
import asyncio, itertools
async def fetch(url): await asyncio.sleep(3600)
async def main():
    tasks = [asyncio.create_task(fetch(url), name="fetch") for url in "ab"]
    await asyncio.sleep(0)
    grind("steady")
def grind(mode):
    print("ready", flush=True)
    for n in itertools.count(): pass
asyncio.run(main())
"""
    busy = host.start(DEBIAN, "-c", program).wait_for_line("ready")

    (process,) = dump(host, busy.pid, "--tasks", "--locals")

    fetches = [task for task in process["tasks"] if task["name"].startswith("fetch")]
    assert sorted(locals_by_function(task)["fetch"]["url"] for task in fetches) == ["'a'", "'b'"]
    (thread,) = process["threads"]
    assert thread["waited"] is None
    assert locals_by_function(thread)["grind"]["mode"] == "'steady'"


def test_no_profile_takes_values(host):
    for command in "record", "daemon", "top", "report":
        assert "no option --locals" in host.run(host.brood, command, "--locals", status=2).stderr
