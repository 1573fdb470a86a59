"""Where things are, and what happens when one of them is missing."""

import os
import shutil
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
BUILD = TESTS.parent / "build"
BROOD = Path(os.environ.get("BROOD", BUILD / "brood")).resolve()
BEDS = Path(os.environ.get("BROOD_TESTBEDS", "/var/cache/brood-tests")).resolve()

SET_UP = "run `sudo make testbeds`"


def require(present, what, remedy=SET_UP):
    """Skips the test unless `present`. CI must have everything, so there it fails instead."""
    if not present:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs {what}: {remedy}")


def require_command(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    require(path, f"the command {name}")
    return path


def long_form(is_wanted):
    """Marks a test that only its own make target collects."""

    def mark(test):
        test.__test__ = is_wanted
        return test

    return mark
