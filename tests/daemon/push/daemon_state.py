"""What a daemon that pushes shows of itself."""

import re

IDLE = ["--pids", 1]  # so that only what the test has left is sent


def tickets(folder):
    return list(folder.glob(".brood-push-*"))


def metric(host, name):
    path = host.folder / "metrics"
    return path.exists() and int(re.search(rf"^brood_{name}\w* (\d+)", path.read_text(), re.M)[1])


def warning(brood, text):
    return brood.wait_until(lambda: [w for w in brood.messages("warning") if text in w])[0]
