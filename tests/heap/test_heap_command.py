"""Which processes `brood heap` reads, which it refuses, and that it leaves them as they were."""

import re

import pytest
from cgroups import own_cgroups
from heaps import by_pid, start_ready, stop, types_of, watch

from harness import beds, interpreters
from harness.host import AS_NOBODY
from harness.interpreters import DEBIAN
from harness.process import eventually

PYPY = beds.BEDS / "conda/pypy/bin/pypy3"
WAITS = "-BSc", "import truth; truth.pause()"
NOT_PYMALLOC = "its objects don't come from pymalloc"


def waiting(host, *command, **options):
    return host.start(*command, *WAITS, **options).wait_for_line("ready")


def heap(host, *arguments, status=0):
    return host.run(host.brood, "heap", *arguments, status=status)


def refusal(host, process):
    brood = heap(host, "--json", "-d", "1h", process.pid, status=1)
    (message,) = brood.messages("error")
    assert brood.stdout == ""
    return message


@pytest.mark.parametrize(
    ("name", "allocator", "why"),
    [
        ("debian", "malloc", NOT_PYMALLOC),
        ("3.8", "malloc_debug", NOT_PYMALLOC),
        ("3.13", "mimalloc", NOT_PYMALLOC),
        ("3.7", "", "(CPython 3.7) can't be read: brood heap needs CPython 3.8 or later"),
        ("2.7", "", "(CPython 2.7) can't be read: brood heap needs CPython 3.8 or later"),
    ],
)
def test_other_allocators_and_old_versions_are_refused(host, name, allocator, why):
    process = waiting(host, interpreters.named(name), env={"PYTHONMALLOC": allocator})

    assert why in refusal(host, process)


def test_pypy_is_refused(host):
    beds.require(PYPY.exists(), "PyPy")

    assert re.search(r"\(PyPy.*this kind of interpreter", refusal(host, waiting(host, PYPY)))


def test_what_is_no_running_python_is_refused(host):
    other = host.start("sh", "-c", "echo ready; read line").wait_for_line("ready")

    assert refusal(host, other).endswith("it runs no Python")
    assert f"process {other.pid} is not running" in refusal(host, other.finish(None))
    assert by_pid(heap(host, "--json")) == {}


def test_the_others_are_read_beside_one_that_is_refused(host):
    good, bad = waiting(host, DEBIAN), waiting(host, DEBIAN, env={"PYTHONMALLOC": "malloc"})
    brood = heap(host, "--json")

    assert [*by_pid(brood)] == [good.pid]
    assert [f"process {bad.pid} " in line for line in brood.messages("warning")] == [True]


def test_another_users_process_needs_root(host):
    brood = host.run(*AS_NOBODY, host.brood, "heap", waiting(host, DEBIAN).pid, status=1)

    assert "Run brood with sudo" in brood.messages("error")[0]


def test_a_cgroup_adds_to_the_named_processes(host):
    with own_cgroups() as cgroups:
        inside = waiting(host, *cgroups.enter("web"), DEBIAN)
        named, _ = waiting(host, DEBIAN), waiting(host, DEBIAN)
        brood = heap(host, "--json", "--cgroups", f"{cgroups.top}/web", named.pid)
        inside.finish()

    assert {*by_pid(brood)} == {inside.pid, named.pid}


def test_a_forked_worker_is_neither_woken_nor_made_to_copy_its_pages(host):
    def figure(file, key):
        return int(
            re.search(
                rf"^{key}:\s+(\d+)", host.run("cat", f"/proc/{worker}/{file}").stdout, re.MULTILINE
            )[1]
        )

    parent = start_ready(host, DEBIAN, "sharing.py")
    worker = parent.reports[0]["pid"]
    waiting(host, DEBIAN)
    eventually(lambda: "\nState:\tS" in host.run("cat", f"/proc/{worker}/status").stdout)
    wakes, own_kib = (
        figure("status", "voluntary_ctxt_switches"),
        figure("smaps_rollup", "Private_Dirty"),
    )
    found = by_pid(heap(host, "--json", "--children", parent.pid))

    assert {*found} == {parent.pid, worker}
    assert types_of(found[worker])["float"]["bytes"] >= 16_000_000
    assert figure("smaps_rollup", "Private_Dirty") < own_kib + 1000
    assert figure("status", "voluntary_ctxt_switches") == wakes


def test_a_process_that_ends_keeps_its_first_count(host):
    process, other = waiting(host, DEBIAN), waiting(host, DEBIAN)
    brood = watch(host, "1h", "--json", process.pid, other.pid)
    process.finish()
    found = by_pid(stop(brood))

    assert types_of(found[process.pid])["str"]["growth"] is None
    assert types_of(found[other.pid])["str"]["growth"] is not None
    assert [
        f"process {process.pid} was not watched to the end" in line
        for line in brood.messages("warning")
    ] == [True]


def test_a_signal_before_the_watch_cancels(host):
    blocked = ["env", "--block-signal=TERM", "sh", "-c", 'kill $$; exec "$@"', "sh"]
    brood = host.run(*blocked, host.brood, "heap", "-d", "1h", waiting(host, DEBIAN).pid, status=1)

    assert (brood.stdout, brood.messages("error")) == ("", ["interrupted"])


def test_the_watch_ends_with_its_last_process(host):
    process = waiting(host, DEBIAN)
    brood = watch(host, "1h", process.pid)
    process.finish()

    assert "No container kept growing." in brood.finish().stdout
