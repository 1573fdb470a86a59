"""The callers of a running greenlet: its own native frames, and a coroutine that waits for it."""

import pytest
from greenlet_beds import IS_LONG, LIBRARY, NEWEST, having

from harness.host import Host
from harness.ledger import Ledger
from harness.retake import statistical

# In `make test`, one bed each. The newest has SQLAlchemy in test_greenlets_routes.py.
with_greenlet = having("greenlet", where=lambda bed: IS_LONG or bed == NEWEST)
with_sqlalchemy = having("sqlalchemy", where=lambda bed: IS_LONG or bed != NEWEST)


def ledger_of(bed, *arguments):
    with Host() as host:
        recording = host.record()
        host.introduce(bed.python)
        workload = bed.start(host, *arguments).finish()
        return Ledger(recording.stop(), workload.reports), recording.brood


@pytest.fixture(scope="module")
def turns(bed):
    return ledger_of(bed, "turns")


@pytest.fixture(scope="module")
def queries(bed):
    return ledger_of(bed, "queries", "working")[0]


def is_libffi(frame):
    return "ffi" in frame.library or "ctypes" in frame.library


@with_greenlet
def test_a_greenlets_stack_starts_at_its_own_base(turns, bed):
    ledger, brood = turns
    in_greenlet = ledger.profile.under("works").under("spin")
    in_main = ledger.profile.under("<module>").under("work")

    assert in_greenlet.count
    for sample in in_greenlet.samples:
        assert LIBRARY.search(sample.frames[0].library), sample
        assert sample.names[1] == "works", sample
    assert in_main.count
    assert {sample.names[0] for sample in in_main.samples} == {"__libc_start_main"}
    assert not brood.messages("hint")
    ledger.assert_each_within(0.05)


@with_greenlet
def test_no_moment_of_a_switch_shows_the_others_native_frames(turns, bed):
    profile = turns[0].profile
    pinging, ponging = profile.under("pings"), profile.under("pongs")

    assert pinging.count > 100 < ponging.count
    assert ponging.where(lambda sample: any(map(is_libffi, sample.frames))).count
    for sample in pinging.samples:
        assert not any(map(is_libffi, sample.frames)), sample
        assert "__libc_start_main" not in sample.names, sample
    for sample in ponging.samples:
        assert not LIBRARY.search(sample.frames[0].library), sample


@with_sqlalchemy
def test_a_greenlet_is_under_the_coroutine_that_waits_for_it(queries, bed):
    assert len(queries.true) == 4
    for sample in queries.profile.under("computes").under("spin").samples:
        native = [frame for frame in sample.frames if frame.kind != "python"]
        assert LIBRARY.search(native[0].library), sample
        assert sample.frames[sample.frames.index(native[0]) - 1].name == "greenlet_spawn", sample
    queries.assert_each_within(0.05)


@with_sqlalchemy
def test_brief_queries_keep_their_caller(queries, bed):
    in_library = queries.profile.where(lambda s: any(LIBRARY.search(f.library) for f in s.frames))
    brief = in_library.where(lambda sample: "computes" not in sample.names)
    lost = brief.where(lambda sample: sample.names[0] == "[unknown]")

    assert brief.under("floods").under("greenlet_spawn").count > 50
    assert lost.count <= brief.losses["python_frame"]
    with statistical:
        assert brief.under("<module>").count > 0.99 * (brief.count - lost.count)
        assert lost.count < 0.05 * brief.count  # on 3.12, the relinking of frames in a switch
