"""Rules and names come from the file that was mapped at the time, wherever it is by now."""

import json
import shutil
import signal

import pytest
from stacks import HIDE_DEBUG_FILES, LIBRARY, WORKLOADS, assert_chain, is_whole, run_profiled

from harness import beds, pprof, vm


def build(host, compiler="cc"):
    for name, frame in [("first", 24), ("second", 56)]:
        flags = [*LIBRARY, f"-DNAME={name}", f"-DFRAME={frame}"]
        host.compile(WORKLOADS / "plugin.c", f"{name}.so", *flags, compiler=compiler)
    host.compile("plugins.c", "plugins", compiler=compiler)


def check(profile, name, reports):
    pids = {report["pid"] for report in reports}
    own = profile.where(lambda sample: sample.labels["pid"] in pids and is_whole(sample))
    seconds = sum(report["seconds"] for report in reports)
    assert_chain(own, ["main", "run", f"{name}_outer", f"{name}_inner"], seconds)


@pytest.mark.parametrize("compiler", ["cc", "musl-gcc"])
def test_processes_that_have_exited(host, compiler):
    build(host, beds.require_command(compiler))
    recording = host.record(hz=1999)

    # While brood is stopped they come and go, so it can have seen none of them alive.
    recording.brood.signal(signal.SIGSTOP)
    runs = [host.run("./plugins", 0.03, "./first.so") for _ in range(4)]
    recording.brood.signal(signal.SIGCONT)

    check(recording.stop(), "first", [run.reports[0] for run in runs])


def test_two_libraries_in_turn_at_one_address(host):
    build(host)
    profile, workload = run_profiled(host, "./plugins", 0.01, *["./first.so", "./second.so"] * 10)

    assert len({report["page"] for report in workload.reports}) == 1
    check(profile, "first", workload.reports[0::2])
    check(profile, "second", workload.reports[1::2])


def test_a_library_that_is_overwritten_in_place_between_two_processes(host):
    build(host)
    earlier = host.start("./plugins", 0.01, "-", "./first.so").wait_for_line("ready")
    recording = host.record()  # which opens the library before it samples
    earlier.tell().finish()
    shutil.copy(host.folder / "second.so", host.folder / "first.so")
    later = host.run("./plugins", 0.2, "./first.so")

    check(recording.stop().labelled(pid=later.pid), "second", later.reports)


@pytest.mark.parametrize("loaded", ["before brood", "under brood"])
@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_a_library_that_is_gone(host, fate, loaded):
    build(host)
    recording = host.record() if loaded == "under brood" else None
    workload = host.start("./plugins", 0.4, "-", "./first.so").wait_for_line("ready")
    (host.folder / "first.so").unlink()
    (host.folder / "plugins").unlink()
    if fate == "replaced":
        shutil.copy(host.folder / "second.so", host.folder / "first.so")
    recording = recording or host.record()
    workload.tell().finish()

    check(recording.stop(), "first", workload.reports)


def test_another_mount_namespace(host):
    build(host)
    script = "mount --bind second.so first.so && exec ./plugins 0.4 ./first.so"
    recording = host.record()
    inside = host.run("unshare", "--mount", "sh", "-c", script)
    outside = host.run("./plugins", 0.1, "./first.so")
    profile = recording.stop()

    check(profile, "second", inside.reports)
    check(profile, "first", outside.reports)


def test_overlayfs(host):
    build(host)
    profile, workload = run_profiled(host, "bash", "overlay.sh", 0.4)

    check(profile, "first", workload.reports[:1])
    check(profile, "second", workload.reports[1:])


def test_overlayfs_where_mappings_name_the_backing_file(host):
    """Linux 6.1 reports the file under the overlay, and later kernels the overlay's own."""
    build(host)
    record = "./brood record -F 199 -o overlay.pb.gz -- bash overlay.sh 1 >reports"
    vm.run("6.1", f"{HIDE_DEBUG_FILES}\n{record}", host.folder)
    profile = pprof.read(host.folder / "overlay.pb.gz")
    first, second = map(json.loads, (host.folder / "reports").read_text().splitlines())

    check(profile, "first", [first])
    check(profile, "second", [second])
