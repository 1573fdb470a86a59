"""What `brood heap` finds in a process that stands still, against that process's own counts."""

import re
from functools import cache
from types import SimpleNamespace

import pytest
from heaps import by_pid, some, start_ready, stop, types_of, watch

from harness import interpreters
from harness.host import Host

EACH_LAYOUT = some("debian", "3.8", "3.10", "3.12", "3.15", "3.14t", never="musl")  # no asyncio
ODD = "__main__.�[2J�odd�é"
AWAITED = "consume().received"

# As hoarding.py has them: path, type, length and growth.
HOLDERS = [
    ("shop.cache.SESSIONS", "dict", 2000, 2000),
    ("shop.cache.price_of.<dict>", "dict", 900, 900),
    ("__main__.BY_USER[*]", "list", 800, 800),
    ("__main__.Registry.everything", "set", 700, 700),
    ("__main__.registry.pending", "collections.deque", 650, 650),
    ("__main__.slotted.history", "list", 600, 600),
    ("__main__.look_up().memo", "dict", 550, 550),
    ("__main__.remember.__defaults__[*]", "list", 500, 500),
    ("unique().met", "set", 450, 450),
    ("work().results", "list", 400, 400),
    (AWAITED, "list", 350, 350),
    ("__main__.ORDERED", "collections.OrderedDict", 300, 300),
    ("__main__.REPLACED", "tuple", 350, 250),
    ("__main__.HANDLERS[*].pending", "collections.deque", 200, 200),
    ("__main__.BOUND.args[*]", "list", 150, 150),
    ("__main__.LOADED.*", "list", 120, 120),
    ("__main__.MUNCH[*]", "list", 100, 100),
    ("__main__.ODD", ODD, 80, 80),
]
GROWTH_OF_TYPES = {
    "float": 5000,
    "complex": 4000,
    "shop.cache.Session": 2000,
    "shop.cache.Price": 900,
    "__main__.Plain": 650,
    "__main__.Plain.Inner": 600,
    "__main__.Slotted": 500,
    "__main__.Freed": -1500,
}


def grow(host, python, *flags, **options):
    workload = start_ready(host, python, "hoarding.py", **options)
    brood = watch(host, "1h", workload.pid, *flags)
    counts = workload.tell().wait_until(lambda: workload.reports)[0]["counts"]
    return SimpleNamespace(brood=stop(brood), workload=workload, counts=counts)


@pytest.fixture(scope="module")
def shared_host():
    with Host() as host:
        yield host


@pytest.fixture(scope="module")
def grown(shared_host):
    @cache
    def run_on(python):
        run = grow(shared_host, python, "--json")
        run.process = by_pid(run.brood)[run.workload.pid]
        return run

    return run_on


@pytest.fixture(scope="module")
def text(shared_host):
    return grow(shared_host, interpreters.DEBIAN)


def assert_growth_of_types(process):
    types = types_of(process)
    assert {name: types[name]["growth"] for name in GROWTH_OF_TYPES} == GROWTH_OF_TYPES


@EACH_LAYOUT
def test_each_container_that_grew_goes_by_its_name_and_no_other_is_shown(grown, python):
    found = [tuple(holder.values()) for holder in grown(python).process["holders"]]

    assert found == [row for row in HOLDERS if row[0] != AWAITED or python.version >= (3, 10)]


@EACH_LAYOUT
def test_types_are_counted_exactly(grown, python):
    run = grown(python)
    types = types_of(run.process)
    growths = [row["growth"] for row in run.process["types"]]

    assert_growth_of_types(run.process)
    # 3.13t hides functions and descriptors from its collector once there are threads.
    for name in ["set"] if python.name == "3.13t" else run.counts:
        assert types[name]["count"] == run.counts[name]
    assert growths == sorted(growths, reverse=True)
    assert run.brood.messages("warning") == []


@EACH_LAYOUT
def test_no_key_or_value_is_printed(grown, python):
    brood = grown(python).brood

    assert "hunter2" not in brood.stdout + brood.stderr


@interpreters.only("debian", "3.14t")
def test_bytes_are_those_of_the_blocks(grown, python):
    complexes = types_of(grown(python).process)["complex"]

    assert complexes["bytes"] == complexes["count"] * (48 if python.free_threaded else 32)


def test_debug_hooks_move_every_object(host):
    run = grow(host, interpreters.DEBIAN, "--json", options=("-X", "dev"))

    assert_growth_of_types(by_pid(run.brood)[run.workload.pid])


def test_the_text_has_what_grew_most_first(text):
    heading, holders, types = text.brood.stdout.split("\n\n")

    assert re.fullmatch(
        rf"Process {text.workload.pid}, hoarding\.py: [\d,]+ objects \(\+2\d,\d\d\d in [\d.]+ s\) "
        r"take [\d.]+ Mi?B of its [\d.]+ Mi?B\.",
        heading,
    )
    assert [line.split() for line in holders.splitlines()[:3]] == [
        ["HOLDER", "GROWTH", "LENGTH", "TYPE"],
        ["shop.cache.SESSIONS", "+2,000", "2,000", "dict"],
        ["shop.cache.price_of.<dict>", "+900", "900", "dict"],
    ]
    assert re.search(r"^shop\.cache\.Session +\+2,000 +2,000 ", types, re.MULTILINE)
    assert "Freed" not in types
    assert "hunter2" not in text.brood.stdout


def test_without_a_duration_the_longest_come_first(shared_host, text):
    pid = text.workload.pid
    process = by_pid(shared_host.run(shared_host.brood, "heap", "--json", pid))[pid]
    sizes = [row["bytes"] for row in process["types"]]
    lines = shared_host.run(shared_host.brood, "heap", pid).stdout.splitlines()

    assert process["name"] == "hoarding.py"
    assert process["holders"][:2] == [
        {"path": "__main__.KEPT[*][*]", "type": "list", "length": 9000, "growth": None},
        {"path": "__main__.KEPT", "type": "list", "length": 3000, "growth": None},
    ]
    assert sizes == sorted(sizes, reverse=True)
    assert sum(sizes) < process["resident"]
    assert {row["growth"] for row in process["types"]} == {None}
    assert process["lost"]["unentered_items"] > 9000 - 2 * 1024
    assert lines[2].split() == ["HOLDER", "LENGTH", "TYPE"]
    assert lines[4].split() == ["__main__.KEPT", "3,000", "list"]
