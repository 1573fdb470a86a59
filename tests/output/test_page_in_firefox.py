"""The tests of the page in which browsers differ most, once more. `make test-firefox` runs all."""

# ruff: noqa: F401

import pytest
from tabs import FirefoxTab
from test_flame_graph import (
    test_boxes_lie_where_their_time_says,
    test_keys_go_from_match_to_match,
)
from test_over_time import minutes, test_dragging_picks_a_range
from test_page_access import (
    busy,
    test_a_finger_zooms_picks_and_drags,
    test_nothing_is_cut_off_on_a_phone,
    test_the_focus_shows_wherever_tab_takes_it,
)
from test_page_steps import (
    test_a_tooltip_goes_with_its_box,
    test_back_undoes_one_step_and_a_reload_none,
)


@pytest.fixture(scope="module")
def tab():
    with FirefoxTab.start() as tab:
        yield tab
