"""What the tests of names share."""

import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from harness.host import Host
from harness.retake import statistical

WORKLOADS = Path(__file__).parent / "workloads"
CALL = ["/usr/bin/python3", "-IS", "call.py"]
SHARED = ["-shared", "-fPIC", "-fno-toplevel-reorder", "-fno-ipa-sra"]
ENOUGH = 100  # samples; each workload runs for five times that at least


@contextmanager
def host_with_workloads():
    with Host() as host:
        shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
        yield host


def in_own_mounts(script):
    """The start of a command that runs in a new mount namespace, once the script has set it up."""
    return ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]


# PIDs repeat from one test's namespace to the next, and so would the names of their perf maps.
OWN_TMP = in_own_mounts(
    'mount -t tmpfs none /tmp; mkdir -p "$PWD"; mount --no-canonicalize --bind . "$PWD"'
)


def record(host, *command):
    recording = host.record()
    host.run(*command)
    return recording.stop()


def usual_chain(profile, keep, share=0.9):
    """Of the frames to keep, the chain that nearly all samples with such frames have."""
    chains = Counter()
    for sample in profile.samples:
        if chain := tuple(filter(keep, sample.frames)):
            chains[chain] += sample.count
    assert chains.total() >= ENOUGH, profile
    chain, count = chains.most_common(1)[0]
    with statistical:
        assert count >= share * chains.total(), profile
    return chain


def chain_in(profile, library):
    return usual_chain(profile, lambda frame: frame.library.endswith(f"/{library}"))


def names(chain):
    return [frame.name for frame in chain]
