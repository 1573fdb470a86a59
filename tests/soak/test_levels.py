"""The soak's criterion, on figures whose story is known."""

import levels
import pytest

TICKS = 600


@pytest.mark.parametrize(
    ("figure", "is_level"),
    [
        pytest.param(lambda t: min(10 * t, 2000), True, id="a cache that fills"),
        pytest.param(lambda t: 1000 + 20 * (t % 50), True, id="a table that is swept"),
        pytest.param(lambda t: 9000 if t == 550 else 1000, True, id="a spike"),
        pytest.param(lambda t: 1000 + t // 2, False, id="a leak"),
        pytest.param(lambda t: 1000 + 20 * (t % 50) + t, False, id="a leak under sweeps"),
        pytest.param(lambda t: 9000 if t < 100 else 1000 + t, False, id="a leak after a peak"),
    ],
)
def test_only_a_leak_fails(figure, is_level):
    stages = [[] for _ in levels.STAGES]
    for tick in range(TICKS):
        stages[levels.stage_at(tick / TICKS)].append(figure(tick))

    assert levels.has_levelled([*map(levels.level, stages)], noise=10) == is_level
