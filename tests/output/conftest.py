"""Writing a known profile in any format, and opening its page in a browser."""

import itertools
import os
import subprocess
from pathlib import Path

import pytest
from flame_page import FlamePage
from tabs import TABS

from harness.beds import BROOD, BUILD


@pytest.fixture
def write(tmp_path):
    def write(profile, ending, groups="process"):
        path = tmp_path / f"profile{ending}"
        command = [BUILD / "output" / "make_profile", groups, path]
        subprocess.run(command, input=profile.describe(), check=True)
        return path

    return write


# Not for the whole session: Playwright keeps an event loop running in the thread that started it.
@pytest.fixture(scope="module")
def tab():
    """One for all tests, since opening a tab takes longer than most of them."""
    with TABS[os.environ.get("PAGE_BROWSER", "chromium")].start() as tab:
        yield tab


@pytest.fixture
def show(tab, write):
    """Opens a page, or a profile's. An error in it, or any other request, fails the test."""
    tab.prefer("light")
    tab.move(0, 0)

    def show(profile, groups="process", address="", size=(1280, 800)):
        path = profile if isinstance(profile, Path) else write(profile, ".html", groups)
        page = FlamePage(tab)
        tab.resize(*size)
        tab.open(path.as_uri() + address)
        page.wait_until(f"innerWidth === {size[0]}")
        return page

    yield show
    assert tab.take_complaints() == []


@pytest.fixture
def report(show, tmp_path):
    """Opens the page that `brood report` makes with these arguments."""
    paths = (tmp_path / f"report-{number}.html" for number in itertools.count())

    def report(*arguments, **how):
        path = next(paths)
        command = [BROOD, "report", *arguments, "-o", path]
        done = subprocess.run(command, cwd=tmp_path, check=True, stderr=subprocess.PIPE, text=True)
        page = show(path, **how)
        page.path, page.warnings = path, done.stderr
        return page

    return report
