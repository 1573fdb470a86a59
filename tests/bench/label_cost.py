#!/usr/bin/env python3
"""What a label adds to a sample, beside the same sample with --no-request-labels."""

import os
import shutil
from statistics import median

from bench.kit.script import Script, interleave, print_table, spread
from bench.kit.stage import TARGET_CPU, Stage
from labels.frameworks import GUNICORN, NEWEST, UVICORN, WORKLOADS, Server

HZ = 499  # so that samples outnumber the kernel's own ticks
MOST_US = 15
MOST_RATIO = 1.03

CASES = {  # the server, the path, and the label that it gives
    "none": ("plain_server.py {fd}", "/", None),
    "flask": (GUNICORN + "on_flask:app", "/orders", "route"),
    "django": (GUNICORN + "on_django:wsgi", "/shop/products/", "route"),
    "fastapi": (UVICORN + "on_fastapi:app", "/items/7", "route"),
    "aiohttp": ("on_aiohttp.py {fd}", "/orders", "route"),
    "django-pool": (UVICORN + "on_django:asgi", "/shop/products/", "route"),
    "fastapi-pool": (UVICORN + "on_fastapi:app", "/reports", "route"),
    "aiohttp-pool": ("on_aiohttp.py {fd}", "/reports", "route"),
    "span": ("plain_server.py {fd}", "/span", "span_id"),
}


def sample_us(stage, server, case, has_labels, seconds):
    """The median sample. The longest gaps are taken to be the samples."""
    _, path, label = case
    with_labels = ["--trace-ids"] if label == "span_id" else []
    options = with_labels if has_labels else ["--no-request-labels"]
    recording = stage.record("-p", server.process.pid, "--children", *options, hz=HZ)
    before = len(server.process.reports)
    with server.send(path, round(1000 * seconds)):
        server.process.wait_until(lambda: len(server.process.reports) > before)
    watching = recording.stop().under("watch_clock")
    labelled = watching.where(lambda sample: label in sample.labels)
    assert labelled.count == watching.count * bool(label and has_labels), watching

    report = server.process.reports[-1]
    return median(sorted(report["gaps"], reverse=True)[: int(report["watched"] / 1e9 * HZ)]) / 1e3


def measure(case, options):
    with Stage() as stage:
        shutil.copytree(WORKLOADS, stage.folder, dirs_exist_ok=True)
        shutil.copy(stage.folder / "watching.py", stage.folder / "handling.py")
        stage.compile("libgaps.c", "libgaps.so", "-shared", "-fPIC")
        server = Server(
            stage, NEWEST, case[0], preexec_fn=lambda: os.sched_setaffinity(0, [TARGET_CPU])
        )
        server.get(case[1], 0)
        server.process.wait_until(lambda: server.process.reports)
        times = interleave(
            options.rounds,
            (False, True),
            lambda has_labels: sample_us(stage, server, case, has_labels, options.seconds),
        )
    return times[False], times[True]


def main(options):
    rows = []
    for name, case in options.cases.items():
        plain, labelled = measure(case, options)
        pairs = [*zip(plain, labelled, strict=True)]
        added = [after - before for before, after in pairs]
        ratio = median(after / before for before, after in pairs)
        rows.append({"": name, "without": spread(plain), "added": spread(added)})
        if case[2]:
            script.goal(name, f"{median(added):.1f} µs", f"{MOST_US} µs", median(added) <= MOST_US)
        else:
            script.goal(name, f"{ratio:.2f} times", f"{MOST_RATIO} times", ratio <= MOST_RATIO)
    print_table("µs a sample", rows)


script = Script(__doc__)
script.number("--rounds", 7, "runs of each case")
script.number("--seconds", 0.5, "length of each run")
script.subset("--cases", CASES)
script.run(main)
