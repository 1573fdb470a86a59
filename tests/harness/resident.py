"""Memory profiles, set against what `workloads/holding.py` says that it has kept."""

import re
from collections import Counter
from pathlib import Path

import pytest

from harness import beds
from harness.host import FAVOURED, Recording
from harness.retake import statistical

MIB = 1 << 20
SIZE = 48 * MIB  # of each way to take memory
STRAY = 2 * MIB  # what a function may take beside its purpose: a huge page, or a few small ones
TO_THE_LIMIT = ["given_back", "large_array", "hog"]
SOURCE = (beds.TESTS / "workloads/holding.py").read_text().splitlines()


def record_memory(host, *options):
    """Starts `brood record --mode memory`, and returns once it samples."""
    output = host.folder / f"memory-{len([*host.folder.glob('memory-*')])}.pb.gz"
    output.touch()
    brood = host.start(*FAVOURED, host.brood, "record", "--mode=memory", "-o", output, *options)
    return Recording(brood.wait_for_sampling(), output)


def size_of(profile):
    """The reader takes any weight for nanoseconds."""
    return round(profile.seconds * 1e9)


def kernels_figure(profile):
    return int(profile.comments["brood.accounted_bytes"])


def lines_of(profile, file):
    """Bytes by the innermost frame in that file, most first."""
    lines = Counter()
    for sample in profile.samples:
        if own := [frame for frame in sample.python if frame.file.endswith(file)]:
            lines[own[-1]] += round(sample.seconds * 1e9)
    return dict(lines.most_common())


def largest_line(profile):
    """Its text, and its bytes."""
    frame, size = next(iter(lines_of(profile, "holding.py").items()))
    return SOURCE[frame.line - 1].strip(), size


def assert_holds(profile, held):
    """Each way has one line that does the touching."""
    for way, true in held.items():
        found = profile.under(way)
        size = largest_line(found)[1] if true and found.samples else size_of(found)
        with statistical:
            assert size == pytest.approx(true, rel=0.1, abs=STRAY), f"{way}: {profile}"


def assert_killed_as_hog(profile, log, limit):
    """For a workload that has taken the ways TO_THE_LIMIT."""
    hog = 'kept.append(bytearray(b"x") * (4 * MIB))'
    [killed_in] = profile.under("[killed]").samples
    [(function, line)] = re.findall(r"killed for lack of memory.*: (\w+) \(.*:(\d+)\)", log)

    assert largest_line(profile)[0] == hog
    assert [frame.name for frame in killed_in.python[-2:]] == ["hog", "[killed]"]
    assert (function, SOURCE[int(line) - 1].strip()) == ("hog", hog)
    assert_holds(profile, {"given_back": 0, "large_array": SIZE})
    with statistical:
        assert size_of(profile) == pytest.approx(limit, rel=0.1), profile
        assert size_of(profile.under("main")) == pytest.approx(limit, rel=0.1), profile


def limited(cgroups, limit):
    """The start of a command that runs with so much memory, and no swap."""
    version_1 = Path("/sys/fs/cgroup/memory")
    if (version_1 / "memory.limit_in_bytes").exists():
        folder = cgroups.make("limited", version_1)
        (folder / "memory.limit_in_bytes").write_text(str(limit))
        (folder / "memory.swappiness").write_text("0")
    else:
        folder = cgroups.make("limited")
        for parent in folder.parent.parent, folder.parent:
            (parent / "cgroup.subtree_control").write_text("+memory")
        (folder / "memory.max").write_text(str(limit))
        if (folder / "memory.swap.max").exists():
            (folder / "memory.swap.max").write_text("0")
    return ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', folder]
