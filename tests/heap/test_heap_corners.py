"""Objects in unusual places, and heaps beyond the limits."""

import pytest
from heaps import IS_LONG, by_pid, some, start_ready, types_of

from harness import beds, interpreters
from harness.interpreters import DEBIAN


def read(host, python, case):
    workload = start_ready(host, python, "corners.py", case)
    brood = host.run(host.brood, "heap", "--json", workload.pid)
    return by_pid(brood)[workload.pid] | {"warnings": brood.messages("warning")}


def lengths(process):
    return {holder["path"]: holder["length"] for holder in process["holders"]}


@some("3.14t")
def test_objects_of_a_thread_that_has_ended(host, python):
    assert types_of(read(host, python, "ended_thread"))["__main__.Marked"]["count"] == 7000


@interpreters.only("3.14", "3.14t")
def test_objects_of_a_subinterpreter(host, python):
    process = read(host, python, "subinterpreter")

    assert types_of(process)["__main__.Marked"]["count"] == 7000
    assert lengths(process)["__main__.elsewhere"] == 7000


def test_large_objects_are_counted_without_a_gil(host):
    large = types_of(read(host, interpreters.named("3.14t"), "large"))[
        "__main__.large.<locals>.Large"
    ]

    assert large["count"] == 5
    assert large["bytes"] == pytest.approx(42_220_600, rel=0.05)


@some("debian")
@pytest.mark.parametrize(
    ("case", "path"),
    [
        ("unregistered", "__main__.KEPT.__globals__.PAGES"),
        ("local_class", "__main__.KEPT.__class__.shared"),
    ],
)
def test_what_no_module_names(host, python, case, path):
    assert lengths(read(host, python, case))[path] == 7000


def test_attributes_that_are_made_from_data(host):
    process = read(host, DEBIAN, "attributes")

    assert [*lengths(process).items()][:2] == [
        ("__main__.KEPT.__dict__", 20_000),
        ("__main__.KEPT.*", 7000),
    ]
    assert process["lost"]["unentered_items"] >= 20_000 - 16_384
    assert "hunter2" not in str(process)


def test_a_linked_list_is_counted_but_not_followed_to_its_end(host):
    process = read(host, DEBIAN, "chain")

    assert types_of(process)["__main__.Marked"]["count"] == 1000
    assert process["lost"]["too_deep_objects"] == 1
    assert process["warnings"] == []


@beds.long_form(IS_LONG)
@pytest.mark.parametrize(
    ("case", "loss", "warning"),
    [
        ("many_objects", "unfollowed_objects", "not searched for holders"),
        ("many_types", "untyped_objects", "too many types"),
    ],
)
def test_a_loss_past_a_limit_is_counted_and_told(host, case, loss, warning):
    process = read(host, DEBIAN, case)

    assert 1000 <= process["lost"][loss] < 100_000
    assert [
        f"{process['lost'][loss]} objects" in text and warning in text
        for text in process["warnings"]
    ] == [True]
