"""What the tests of native stacks share."""

import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from harness import beds, interpreters
from harness.host import Host, Recording
from harness.retake import statistical

WORKLOADS = Path(__file__).parent / "workloads"
LIBRARY = ["-shared", "-fPIC", "-fomit-frame-pointer", "-fno-optimize-sibling-calls"]
VENV_PYTHON = beds.BEDS / "venv/bin/python"

# A virtual CPU can miss milliseconds of samples at a stretch. One short piece of work is therefore
# held to this share of its true time, and only sums of several to 97%.
MOST = 0.8

# They would add inlined frames on some machines only, and take time to read.
HIDE_DEBUG_FILES = "! [ -d /usr/lib/debug ] || mount -t tmpfs tmpfs /usr/lib/debug"


@contextmanager
def native_host():
    with Host() as host:
        shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
        host.run("sh", "-c", HIDE_DEBUG_FILES)
        yield host


def build_relay(host, python):
    """Builds relay.c for this interpreter, and returns the environment that finds it."""
    is_musl = python == interpreters.MUSL
    ask = "import sysconfig; print(sysconfig.get_paths()['include'])"
    headers = host.run(interpreters.DEBIAN if is_musl else python, "-c", ask).stdout.strip()
    compiler = beds.require_command("musl-gcc") if is_musl else "cc"
    flags = [*LIBRARY, f"-I{headers}", "-idirafter", "/usr/include"]

    (host.folder / python.name).mkdir()
    host.compile("relay.c", f"{python}/relay.so", *flags, compiler=compiler)
    return {"PYTHONPATH": python.name}


def record_event(host, event, period, *options):
    output = host.folder / f"{event}.pb.gz"
    sampling = ["--event", event, "--period", period]
    brood = host.start(host.brood, "record", *sampling, "-o", output, *options)
    return Recording(brood.wait_for_sampling(), output)


def run_profiled(host, *command):
    recording = host.record()
    workload = host.run(*command)
    return recording.stop(), workload


def of(profile, process):
    return profile.labelled(pid=process.pid)


def between(sample, first, last):
    """The names from one frame down to another, or to the leaf if that one isn't there."""
    names = sample.names[sample.names.index(first) :] if first in sample.names else sample.names
    return names[: names.index(last) + 1] if last in names else names


def is_whole(sample):
    return not {"[unknown]", "[truncated]"} & set(sample.names)


def native_losses(profile):
    return {name: n for name, n in profile.losses.items() if name.startswith("native_")}


def assert_chain(profile, chain, seconds):
    """The chain's last function has exactly these callers. Returns the time found under it."""
    found = Counter()
    for sample in profile.under(chain[-1]).samples:
        found[between(sample, chain[0], chain[-1])] += sample.seconds
    exact = found.pop(tuple(chain), 0)

    assert all("[unknown]" in names for names in found), f"stacks that never were: {found}"
    with statistical:
        assert MOST <= exact / seconds <= 1.2, (seconds, found, profile)
        assert found.total() <= 0.02 * exact, found
    return exact
