"""Leaks in a process that never stops, beside temporaries, queues and bounded caches."""

from functools import cache
from types import SimpleNamespace

import pytest
from heaps import by_pid, some, start, types_of, watch

from harness.host import Host
from harness.retake import statistical

BOTH_ALLOCATORS = some("musl", "3.14t")
LEAKS = {
    "sessions": ("shop.cache.SESSIONS", "shop.cache.Session"),
    "prices": ("shop.cache.price_of.<dict>", "shop.cache.Price"),
}


def leaked(server):
    asked = len(server.reports)
    return server.tell().wait_until(lambda: server.reports[asked:])[0]["leaked"]


@pytest.fixture(scope="module")
def served():
    @cache
    def run_on(python):
        with Host() as host:
            servers = {
                leak: start(host, python, "serving.py", leak) for leak in (*LEAKS, "nothing")
            }
            before = {leak: leaked(each.wait_for_line("ready")) for leak, each in servers.items()}
            brood = watch(host, "2s", "--json")
            begun = {leak: leaked(each) for leak, each in servers.items()}
            found = by_pid(brood.finish())
            return {
                leak: SimpleNamespace(
                    found=found[each.pid],
                    before=before[leak],
                    begun=begun[leak],
                    after=leaked(each),
                )
                for leak, each in servers.items()
            }

    return run_on


@BOTH_ALLOCATORS
@pytest.mark.parametrize("leak", LEAKS)
def test_the_true_holder_is_the_only_one_and_its_type_among_the_first(served, python, leak):
    run, (path, kind) = served(python)[leak], LEAKS[leak]
    holders = {each["path"]: each for each in run.found["holders"]}
    holder, objects = holders[path], types_of(run.found)[kind]

    assert run.before <= holder["length"] - holder["growth"] <= run.begun
    assert holder["length"] <= run.after
    # A queue can grow by chance, and the program waits neither for brood nor for this test.
    with statistical:
        assert [*holders] == [path], holders
        assert kind in [row["name"] for row in run.found["types"][:3]]
        assert run.begun < holder["length"]
        assert 0.99 * holder["length"] <= objects["count"] <= run.after + 1


@BOTH_ALLOCATORS
def test_what_only_wobbles_is_no_holder(served, python):
    run = served(python)["nothing"]

    assert run.found["seconds"] >= 2
    with statistical:
        assert run.found["holders"] == []
        assert types_of(run.found)["__main__.Row"]["count"] >= 300
