"""Hosts that have cgroup v2 alone or v1 alone, on the oldest kernel; see versions.sh."""

from pathlib import Path

import pytest

from harness import pprof, vm
from harness.host import scratch_folder


@pytest.fixture(scope="module")
def folder():
    with scratch_folder() as folder:
        vm.run("6.1", Path(__file__).with_name("versions.sh").read_text(), folder)
        yield folder


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_selection_and_labels(folder, version):
    samples = pprof.read(folder / f"{version}.pb.gz").samples
    found = {tuple(map(s.labels.get, ["process", "container", "unit"])) for s in samples}

    assert {labels for labels in found if labels[0].startswith(("in-", "elsewhere"))} == {
        ("in-container", "db", None),
        ("in-unit", None, "web.service"),
        ("in-cgroup", None, None),
    }
