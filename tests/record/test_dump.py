"""brood dump."""

import json

from harness import beds, interpreters
from harness.interpreters import DEBIAN
from harness.process import eventually


def line_of(comment):
    lines = (beds.TESTS / "workloads/deadlock.py").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(comment))


def dump(host, *options):
    return json.loads(host.run(host.brood, "dump", "--json", *options).stdout)["processes"]


def innermost(thread):
    return next((f["name"], f["line"]) for f in thread["frames"] if f["kind"] == "python")


@interpreters.only("debian", "2.7", "3.14t", "3.15")
def test_both_sides_of_a_deadlock(host, python):
    hung = host.start(python, "deadlock.py").wait_for_line("ready")

    (process,) = dump(host, "-p", hung.pid)

    assert (process["pid"], process["name"]) == (hung.pid, "deadlock.py")
    threads = {thread["name"]: thread for thread in process["threads"]}
    assert threads.keys() == {"MainThread", "pay", "audit", "starve"}
    for name in ("pay", "audit"):
        assert innermost(threads[name]) == (name, line_of(f"{name} waits here"))
        assert (threads[name]["state"], threads[name]["holds_gil"]) == ("sleeping", False)


@interpreters.only("debian", "3.8", "3.13")
def test_who_holds_the_gil_and_who_waits_for_it(host, python):
    hung = host.start(python, "deadlock.py", "hog").wait_for_line("ready")

    threads = {t["name"]: t for t in dump(host, "-p", hung.pid)[0]["threads"]}

    assert [name for name, thread in threads.items() if thread["holds_gil"]] == ["MainThread"]
    assert innermost(threads["MainThread"])[0] == "hog"
    assert threads["starve"]["state"] == "gil-wait"


def test_a_tree_as_text(host):
    hung = host.start(DEBIAN, "deadlock.py", "hog").wait_for_line("ready")
    host.start(DEBIAN, "waiting.py", 0).wait_for_line("ready")

    text = host.run(host.brood, "dump", "-p", hung.pid, "--children", "--python-only").stdout

    heads = [line for line in text.splitlines() if line.startswith("Process ")]
    assert heads[0] == f"Process deadlock.py ({hung.pid})"
    assert len(heads) == 2  # and the command that it is waiting for
    assert f"  Thread MainThread ({hung.pid}): sleeping, holds the GIL\n    hog (" in text
    assert f"/deadlock.py:{line_of('pay waits here')})\n" in text


def test_a_thread_that_is_running(host):
    busy = host.start(DEBIAN, "waiting.py", 100).wait_for_line("ready")
    before = busy.cpu_seconds()
    busy.tell()
    eventually(lambda: busy.cpu_seconds() > before + 0.02)

    (process,) = dump(host)

    (thread,) = process["threads"]
    assert process["pid"] == busy.pid
    assert thread["state"] in ("running", "runnable")
    assert thread["holds_gil"], thread
    assert "after_waiting" in [frame["name"] for frame in thread["frames"]], thread


def test_nothing_to_show(host):
    assert dump(host) == []
    assert "not running" in host.run(host.brood, "dump", "-p", 4000, status=1).stderr


def test_files_of_one_name_stay_apart(host):
    waiting = host.start(DEBIAN, "namesakes.py").wait_for_line("ready")

    lines = host.run(host.brood, "dump", "-p", waiting.pid, "--python-only").stdout.splitlines()

    assert [line.strip() for line in lines if "get (" in line] == [
        "get (search/api/views.py:2)",
        "get (billing/api/views.py:2)",
    ]
