"""Writing a known profile in any format, and opening it in headless Chromium."""

import subprocess
from pathlib import Path

import pytest
from flame_page import FlamePage

from harness.beds import BUILD
from harness.browser import chromium_tab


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
    with chromium_tab() as tab:
        yield tab


@pytest.fixture
def show(tab, write):
    """Opens a page, or a profile's. An error in it, or any other request, fails the test."""
    problems, requests, paths = [], set(), set()
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message.text),
        "request": lambda request: requests.add(request.url.partition("#")[0]),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.mouse.move(0, 0)
    tab.emulate_media(color_scheme="light")

    def show(profile, groups="process", address=""):
        path = (profile if isinstance(profile, Path) else write(profile, ".html", groups)).as_uri()
        paths.add(path)
        tab.goto(path + address)
        return FlamePage(tab)

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []
    assert requests == paths
