"""Suspended greenlets, against Python's own view of them and their own clocks."""

import re

import pytest
from greenlet_beds import (
    BEDS,
    IS_LONG,
    TASKS,
    expected_stacks,
    having,
    is_greenlet,
    with_schedulers,
)

from harness.host import Host
from harness.retake import statistical


def recorded_stacks(profile):
    stacks = {}
    for sample in profile.where(is_greenlet).samples:
        stack = tuple((frame.name, frame.line) for frame in sample.frames)
        stacks.setdefault(sample.labels["task"], set()).add(stack)
    return stacks


@pytest.fixture(scope="module")
def corners():
    with Host() as host:
        runs = {bed: bed.start(host, "corners").wait_for_line("ready") for bed in BEDS}
        return host.record(*TASKS, "-d", "0.3", hz=99).finish(), runs


@having("greenlet")
def test_greenlets_in_odd_places_and_in_another_thread(corners, bed):
    profile, runs = corners
    profile = profile.labelled(pid=runs[bed].pid)
    second, first = runs[bed].reports
    elsewhere = profile.labelled(task=second["elsewhere"])

    assert len(first["stacks"]) == 9
    assert recorded_stacks(profile) == expected_stacks(first)
    assert (elsewhere.label_values("tid"), elsewhere.label_values("thread")) == (
        {second["tid"]},
        {"second"},
    )
    assert profile.labelled(task="main").label_values("tid") == {first["tid"]}
    assert profile.where(is_greenlet).label_values("state") == {"sleeping"}
    assert profile.under("reports").label_values("task") == {None}
    assert not profile.losses.keys() & {"greenlet_list", "task_unread"}
    with statistical:  # a thread may be met after the first search
        assert profile.losses["greenlet_unread"] <= 0.05 * corners[0].where(is_greenlet).count


@with_schedulers("eventlet")
@pytest.mark.parametrize("crowd", [0, 1000] if IS_LONG else [1000])
def test_waits_are_within_five_percent(host, bed, scheduler, crowd):
    workload = bed.start(host, "waits", scheduler, crowd).wait_for_line("ready")
    recording = host.record(*TASKS, "--python-only", hz=99).hurry()
    [report] = workload.tell().wait_until(lambda: workload.reports)
    greenlets = recording.stop().where(is_greenlet)
    found = {name: greenlets.under(name).seconds for name in report["waited"]}

    print(found, report["waited"])
    assert len(found) == (4 if crowd else 2)
    with statistical:
        assert found == pytest.approx(report["waited"], rel=0.05)


@having("greenlet", where=lambda bed: IS_LONG or bed.name == "3.14")
def test_greenlets_that_come_and_go_never_show_a_wrong_stack(host, bed):
    recording = host.record(*TASKS, "--python-only", hz=499)
    bed.start(host, "churn").finish()
    greenlets = recording.stop().where(is_greenlet)

    assert {"red", "blue"} <= greenlets.label_values("task") <= {"red", "blue", "main"}
    for sample in greenlets.where(lambda sample: sample.labels["task"] != "main").samples:
        assert re.fullmatch(
            r"\[greenlet (\w+)\];\1_outer:(3;\1_inner:7|4);suspend:21",
            ";".join(map(str, sample.frames)),
        ), sample


@with_schedulers("gevent")
def test_without_the_flag_a_wall_profile_says_that_it_exists(host, bed, scheduler):
    workload = bed.start(host, "waits", scheduler, 0).wait_for_line("ready")
    recording = host.record("--mode", "wall", "-d", "0.2", hz=99)

    assert recording.finish().label_values("task") == {None}
    [hint] = recording.brood.messages("hint")
    assert f"({workload.pid})" in hint
    assert "--tasks" in hint
