#!/usr/bin/env python3
"""How quickly the flame graph page answers at 100,000 distinct stacks, in headless Chromium.

Each figure is the CPU time of the page's thread from an action until it has been painted.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from harness.beds import BROOD, require_command
from harness.browser import OFFLINE
from output.profiles import large
from report.stored import START, Stored

STACKS, MINUTES, REPEATS = 100_000, 20, 5
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def write_page(folder):
    samples = large(STACKS).samples
    for minute in range(MINUTES):
        profile = Stored(START + 60 * minute)
        for count, stack, labels in samples[minute::MINUTES]:
            profile.add(count, *((frame.name, frame.file, frame.line) for frame in stack), **labels)
        profile.write(folder / f"{minute}.pb.gz")
    subprocess.run([BROOD, "report", folder, "-o", folder / "page.html"], check=True)
    return folder / "page.html"


def main(path, tab):
    devtools = tab.context.new_cdp_session(tab)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_ms():
        tab.evaluate(PAINTED)
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(item["value"] for item in metrics if item["name"] == "TaskDuration")

    def pick_range(n):
        tab.mouse.move(100 + 70 * n, 140)
        tab.mouse.down()
        tab.mouse.move(1200, 140)
        tab.mouse.up()

    # Each with the most milliseconds that it may take.
    actions = {
        "point": (lambda n: tab.mouse.move(100 + 50 * n, 340), 50),
        "zoom": (lambda n: tab.mouse.click(100, 220 + 40 * n), 200),
        "search": (lambda n: tab.fill("#search", f"/m5{n}.py"), 200),
        "invert": (lambda n: tab.click("#inverted"), 500),
        "switch lines": (lambda n: tab.click("#lines"), 500),
        "pick a range": (pick_range, 500),
    }
    tab.goto(path.as_uri())
    print(f"{'open':14} {busy_ms():5.0f} ms, {path.stat().st_size / 2**20:.1f} MiB")
    missed = False
    for name, (action, goal) in actions.items():
        times = []
        for n in range(REPEATS):
            before = busy_ms()
            action(n)
            times.append(busy_ms() - before)
        median = statistics.median(times)
        missed |= median > goal
        print(f"{name:14} {median:5.0f} ms, {'MISSED' if median > goal else 'met'}: {goal} ms")
    assert "range=" in tab.url, "the pointer missed the chart"
    return missed


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(prefix="brood-bench-") as name,
        sync_playwright() as playwright,
    ):
        path = write_page(Path(name))
        browser = playwright.chromium.launch(
            executable_path=require_command("chromium"), args=OFFLINE
        )
        sys.exit(main(path, browser.new_page(viewport={"width": 1280, "height": 800})))
