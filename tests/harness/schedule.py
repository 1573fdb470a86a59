"""The order of the tests, and which of them may run side by side."""

import re
from functools import cache

from xdist.scheduler import LoadScopeScheduling

from harness import beds

# What measures least goes beside the guests. Then come the long modules, so that no worker is left
# alone with one at the end.
FIRST = ["test_c_programs.py", "cli", "interface", "output", "report", "daemon", "capture"]


@cache
def boots_a_guest(module):
    source = (beds.TESTS.parent / module).read_text()
    return bool(re.search(r"^from harness import .*\bvm\b", source, re.MULTILINE))


def rank(item):
    module = item.nodeid.partition("::")[0]
    entry = module.split("/")[1]
    return -1 if boots_a_guest(module) else FIRST.index(entry) if entry in FIRST else len(FIRST)


def pytest_collection_modifyitems(items):
    items.sort(key=rank)


class OneGuestAtATime(LoadScopeScheduling):
    """A guest takes two CPUs. Each other module goes whole to whichever worker is free."""

    def _split_scope(self, nodeid):
        module = nodeid.partition("::")[0]
        return "guests" if boots_a_guest(module) else module


def pytest_xdist_make_scheduler(config, log):
    return OneGuestAtATime(config, log)
