"""The benchmarks' instruments, tried on cases whose answers are known."""

import mmap
import os
import random

import pytest

from bench.kit import memory
from bench.kit.interruptions import Background, ns_lost_in_step, since
from harness import beds

SECOND = 10**9
WATCHED = 10 * SECOND


def report(*gaps):
    return {"watched": WATCHED, "gaps": sorted(gaps)}


def timer(hz, ns, blocked=False):
    return [(at, ns, blocked) for at in range(1_234_567, WATCHED, SECOND // hz)]


def noise(seed):
    dice = random.Random(seed)
    return [(dice.randrange(WATCHED), 10_000, False) for _ in range(2000)]


def test_slower_ticks_are_not_blamed_on_the_profiler():
    background = Background([report(*timer(250, 20_000), *noise(1))])
    profiled = report(*timer(250, 60_000), *noise(2), *timer(499, 15_000))

    assert background.further_share_lost(profiled) == pytest.approx(499 * 15e-6, rel=0.03)


@pytest.mark.parametrize(("blocked", "share"), [(True, 0.019), (False, 0)])
def test_a_long_gap_counts_only_if_the_target_was_blocked(blocked, share):
    profiled = report(*timer(19, 1_000_000, blocked))

    assert Background([report()]).further_share_lost(profiled) == pytest.approx(share, rel=0.01)


def test_a_slow_timer_is_found_among_other_interruptions():
    others = [*timer(250, 40_000), *noise(1)]

    assert ns_lost_in_step(report(*others, *timer(19, 15_000)), 19) == pytest.approx(15e3, rel=0.1)
    assert ns_lost_in_step(report(*others), 19) is None


@pytest.mark.parametrize(("hz", "slowest"), [(19, 1.125), (499, 1.016)])
def test_a_timer_is_found_although_it_is_set_anew(hz, slowest):
    dice, ticks = random.Random(1), [(0, 15_000, False)]
    while ticks[-1][0] < WATCHED:
        step = dice.uniform((3 + slowest) / 4, slowest) * SECOND / hz
        start = ticks[-1][0] + dice.random() * step
        times = (start + n * step + dice.randrange(20_000) for n in range(1, max(hz, 64)))
        ticks += [(round(at), 15_000, False) for at in times]
    profiled = report(*timer(250, 40_000), *noise(1), *ticks)

    assert ns_lost_in_step(profiled, hz) == pytest.approx(15e3, rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_the_kernels_ticks_are_no_timer_although_they_come_late(seed):
    dice = random.Random(seed)
    ticks = [(at + dice.randrange(60_000), ns, False) for at, ns, _ in timer(250, 20_000)]

    assert ns_lost_in_step(report(*ticks, *noise(seed)), 19) is None


def test_the_ticks_of_a_warm_up_are_left_out():
    warm = WATCHED // 2
    ticks = [(at, 50_000 if at > warm else 10_000, False) for at, _, _ in timer(19, 0)]
    profiled = report(*ticks) | {"start": 0, "end": WATCHED}

    assert ns_lost_in_step(since(warm, profiled), 19) == 50_000


def test_a_timer_that_brood_lets_drift_is_found():
    period = round(SECOND / 19)
    ticks = [(at, 15_000, False) for at in range(1_234_567, WATCHED, period - period // 2000)]

    assert ns_lost_in_step(report(*ticks, *noise(1)), 19) == pytest.approx(15e3, rel=0.1)


def test_a_page_that_is_mapped_twice_counts_once():
    beds.require(os.geteuid() == 0, "root", "run `sudo make test`")
    size, flags = 32_000_000, mmap.MAP_SHARED | mmap.MAP_POPULATE
    with open(os.memfd_create("pages"), "wb") as file:
        file.truncate(size)
        before = memory.footprint([os.getpid()])
        with mmap.mmap(file.fileno(), size, flags), mmap.mmap(file.fileno(), size, flags):
            after = memory.footprint([os.getpid()])

    assert after.files - before.files == pytest.approx(32, abs=2)
