"""Headless Chromium, which reaches for nothing on the network."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from harness.beds import require_command

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium_tab():
    chromium = require_command("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_page(viewport={"width": 1280, "height": 800})
