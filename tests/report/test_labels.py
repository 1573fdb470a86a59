"""The labels of other tools' files come through `brood report`, as Go's pprof reads them."""

import re
from collections import Counter

import pytest

from harness.go import go_pprof, go_run
from report.stored import Stored, StoredMemory

# Go gives CPU samples text labels, and heap samples the size of their blocks as a number.
GO_PROGRAM = """package main
import ("context"; "os"; "runtime"; "runtime/pprof"; "time")
var kept [][]byte
func spin(context.Context) { for end := time.Now().Add(200e6); time.Now().Before(end); {} }
func main() {
    runtime.MemProfileRate = 1
    cpu, _ := os.Create("cpu.pb.gz")
    heap, _ := os.Create("heap.pb.gz")
    pprof.StartCPUProfile(cpu)
    for i, route := range []string{"/cart", "/größe"} {
        pprof.Do(context.Background(), pprof.Labels("route", route, "tenant", "acme"), spin)
        kept = append(kept, make([]byte, 1<<(20+i)))
    }
    pprof.StopCPUProfile()
    runtime.GC()
    pprof.WriteHeapProfile(heap)
}
"""


def weights_by_labels(*paths):
    """The last value of the samples, summed by the text that pprof prints for their labels."""
    samples = go_pprof("-raw", "-symbolize=none", *paths).partition("\nLocations")[0]
    weights = Counter()
    for weight, labels in re.findall(r"(\d+): [\d ]*$((?:\n +\S+:\[.*)*)", samples, re.MULTILINE):
        weights[" ".join(labels.split())] += int(weight)
    return +weights


@pytest.fixture(scope="module")
def from_go(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    go_run(GO_PROGRAM, folder)
    return folder


@pytest.mark.parametrize("options", [[], ["--python-only"]], ids=["whole", "no frames left"])
@pytest.mark.parametrize(
    ("name", "labels"),
    [("cpu.pb.gz", "route:[/größe] tenant:[acme]"), ("heap.pb.gz", "bytes:[2097152]")],
)
def test_a_join_keeps_gos_labels(report, tmp_path, from_go, name, labels, options):
    report(from_go / name, from_go / name, *options, "-o", "sum.pb.gz")

    joined = weights_by_labels(tmp_path / "sum.pb.gz")
    assert joined[labels] > 0
    assert joined == weights_by_labels(from_go / name, from_go / name)


def test_gos_heap_profiles_are_plain_amounts_and_not_broods_memory(report, tmp_path, from_go):
    heap = from_go / "heap.pb.gz"
    total = sum(weights_by_labels(heap).values())
    report(heap, "-o", "copy.pb.gz")

    for path in heap, "copy.pb.gz":
        both = report(path, path)
        assert both.stderr == ""
        assert f"Coverage: {2 * total} inuse_space in the profile" in both.stdout
        assert "MiB" not in both.stdout
        assert "scaled to the same total" in report(path, "--diff", path).stdout
    ours = StoredMemory().holds(1, "f").write(tmp_path / "ours.pb.gz")
    assert "measures memory" in report.error(heap, ours)


def test_labels_of_every_shape_are_joined_and_selected(report, tmp_path):
    first = Stored().add(1, "f", route="/a", size=(4, "kB"), skew=-3, via=["b", "a"], pid=7)
    first.add(2, "f", route="/b", spare=(0, "kB"), none=0, pid="7")
    first.add(4, "g", route="/c", pid=7).add(8, "f", route="/d", pid=8)
    second = Stored().add(16, "f", pid=7, via=["b", "a"], skew=-3, size=(4, "kB"), route="/a")
    inputs = first.write(tmp_path / "1.pb.gz"), second.write(tmp_path / "2.pb.gz")

    report(*inputs, "--pids", 7, "--focus", "^f", "-o", "sum.pb.gz")
    assert weights_by_labels(tmp_path / "sum.pb.gz") == {
        "route:[/a] via:[b a] pid:[7] size:[4 kB] skew:[-3]": 170_000_000,
        "route:[/b] pid:[7] spare:[0 kB]": 20_000_000,
    }
    assert report.stacks("sum.pb.gz") == {"f (srv/app.py:1)": 19}


def test_the_most_and_the_longest_labels(report, tmp_path):
    most = {f"k{n:03}": "v" for n in range(255)} | {"l" * 65536: "v" * 65536}
    Stored().add(1, "f", **most).write(tmp_path / "most.pb.gz")

    report("most.pb.gz", "-o", "again.pb.gz")
    [labels] = weights_by_labels(tmp_path / "again.pb.gz")
    assert labels.split() == [f"{key}:[{text}]" for key, text in most.items()]


@pytest.mark.parametrize(
    ("labels", "reason"),
    [
        ({f"k{n}": 1 for n in range(257)}, "more labels than the limit of 256"),
        ({"k" * 65537: 1}, "longer than the limit of 65536"),
        ({"k": "v" * 65537}, "longer than the limit of 65536"),
        ({"k": (1, "u" * 65537)}, "longer than the limit of 65536"),
    ],
    ids=["number", "key", "text", "unit"],
)
def test_more_is_refused(report, tmp_path, labels, reason):
    Stored().add(1, "f", **labels).write(tmp_path / "more.pb.gz")
    assert reason in report.error("more.pb.gz")
