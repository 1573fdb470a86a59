"""Starting the workloads of `brood heap`, and reading what it says of them."""

import json
import os
import signal
from pathlib import Path

from harness import interpreters

WORKLOADS = Path(__file__).parent / "workloads"
IS_LONG = bool(os.environ.get("MEMORY_LONG"))


def some(*names, never=None):
    """Those interpreters, or in `make test-memory` all whose heaps can be read."""
    if IS_LONG:
        return interpreters.where(lambda python: python.version >= (3, 8) and python.name != never)
    return interpreters.only(*names)


def start(host, python, script, *arguments, options=(), **variables):
    variables["PYTHONPATH"] = str(host.folder)
    return host.start(python, "-BS", *options, WORKLOADS / script, *arguments, env=variables)


def start_ready(*arguments, **options):
    return start(*arguments, **options).wait_for_line("ready")


def watch(host, time, *arguments):
    """Returns once the first readings are done."""
    brood = host.start(host.brood, "heap", "-d", time, *arguments)
    brood.wait_until(lambda: "brood: watching " in brood.stderr)
    return brood


def stop(brood):
    return brood.signal(signal.SIGINT).finish()


def by_pid(brood):
    return {process["pid"]: process for process in json.loads(brood.stdout)["processes"]}


def types_of(process):
    return {row["name"]: row for row in process["types"]}
