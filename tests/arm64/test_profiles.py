"""The arm64 build, in an emulated guest. `make test-arm64` has more kernels and interpreters."""

import json
import os
import shutil
from functools import cache
from itertools import groupby, pairwise

import cross
import pytest
from stacks import LIBRARY, WORKLOADS, assert_chain, is_whole

from harness import beds, pprof, resident, vm
from harness.host import scratch_folder
from harness.ledger import Ledger
from harness.retake import statistical

KERNELS = ["6.12-16k", *os.environ.get("MORE_ARM64_KERNELS", "").split()]
PYTHONS = ["debian", "3.14", *os.environ.get("MORE_ARM64_PYTHONS", "").split()]
IS_LONG = bool(os.environ.get("ARM64_LONG"))
METHODS = ["fork", "exec", "spawn", "forkserver"] if IS_LONG else ["fork"]

pytestmark = pytest.mark.timeout(3000 if IS_LONG else 900)


long_form = beds.long_form(IS_LONG)


each_python = pytest.mark.parametrize("python", PYTHONS)
with_a_gil = pytest.mark.parametrize("python", [name for name in PYTHONS if name[-1] != "t"])


def headers_of(python):
    prefix = cross.ROOT / "usr" if python == "debian" else cross.ROOT / "opt" / python
    beds.require(prefix.exists(), f"Python {python} for arm64")
    return f"-I{next(prefix.glob('include/python3.*'))}"


class Guest:
    """What one boot left behind; see profiles.sh."""

    def __init__(self, folder, kernel):
        self.folder, self.kernel = folder, kernel
        self.profile = cache(lambda recording: pprof.read(folder / f"{recording}.pb.gz"))

    def text(self, name):
        return (self.folder / name).read_text()

    def ledger(self, recording, python, workload):
        lines = self.text(f"{recording}.{python}.{workload}").splitlines()
        assert lines, "the workload reported nothing"
        return Ledger(self.profile(recording), [*map(json.loads, lines)])

    def scene(self, python, name, workload="mixed"):
        """The samples of the processes that played one of mixed.py's scenes, and its true time."""
        reports = [r for r in self.ledger("cpu", python, workload).reports if r["scene"] == name]
        pids = {report["pid"] for report in reports}
        own = self.profile("cpu").where(lambda sample: sample.labels["pid"] in pids)
        return own, sum(report["seconds"] for report in reports)


@pytest.fixture(scope="module", params=KERNELS)
def guest(request):
    beds.require(cross.BROOD.exists(), "the arm64 build", "run `sudo make test`")
    with scratch_folder(cross.BROOD) as folder:
        shutil.copytree(WORKLOADS, folder, dirs_exist_ok=True)
        shutil.copytree(beds.TESTS / "arm64/workloads", folder, dirs_exist_ok=True)
        for python in PYTHONS:
            (folder / f"relay-{python}").mkdir()
            cross.compile_in(
                folder, f"relay-{python}/relay.so", "relay.c", *LIBRARY, headers_of(python)
            )
        cross.compile_in(folder, "embedded", "embedded.c", headers_of("debian"), "-lpython3.11")
        cross.compile_in(folder, "loader", "loader.c")

        settings = f"pythons='{' '.join(PYTHONS)}' methods='{' '.join(METHODS)}'\n"
        settings += "long=yes\n" * IS_LONG
        script = settings + (beds.TESTS / "arm64/profiles.sh").read_text()
        vm.run(request.param, script, folder, machine=vm.ARM64, timeout=2900 if IS_LONG else 800)
        yield Guest(folder, request.param)


def test_the_pages_are_of_the_kernels_size(guest):
    assert int(guest.text("page-size")) == (16384 if guest.kernel.endswith("16k") else 4096)


@each_python
def test_a_50_30_20_split_in_two_threads(guest, python):
    ledger = guest.ledger("cpu", python, "split")

    assert len(ledger.true) == 6
    ledger.assert_each_within(0.05)


@each_python
@pytest.mark.parametrize("method", METHODS)
def test_workers_of_20_ms(guest, python, method):
    ledger = guest.ledger("cpu", python, method)

    assert len({report["pid"] for report in ledger.reports}) == 10
    ledger.assert_share_found(0.97)


@each_python
def test_a_program_whose_thread_pointer_the_kernel_has_yet_to_note(guest, python):
    guest.ledger("cpu", python, "unswitched").assert_each_within(0.05)


@pytest.mark.parametrize("workload", ["linked", "loaded"] if IS_LONG else ["linked"])
def test_a_shared_libpython(guest, workload):
    guest.ledger("cpu", "debian", workload).assert_each_within(0.05)


@long_form
def test_a_container(guest):
    ledger = guest.ledger("cpu", "debian", "contained")

    assert ledger.profile.under("busy").label_values("container_id") == {"c0ffee" * 10 + "0123"}
    ledger.assert_each_within(0.05)


def in_a_jit(sample):
    return any(frame.library == "[jit]" for frame in sample.frames)


def assert_interleaved(guest, python, workload="mixed"):
    middle = "middle" if python == "3.9" else "outer.<locals>.middle"
    relay = ["relay_call", "pass_on"]
    there_and_back = ["outer", *relay, middle, "inner", *relay]
    burn = ["relay_burn", "burn", "count_up"]
    chains = {
        "in_c": ["<module>", "main", "in_c", *there_and_back, "ends_in_c", *burn],
        "in_python": ["in_python", *there_and_back, "ends_in_python", "spin_in_python", "spin"],
    }
    if workload == "mixed":
        chains |= {
            "tangled": ["tangled", "key", "steps", *there_and_back, "ends_in_c", *burn],
            "called_by_c": ["native_thread", "pass_on", "called_by_c", *chains["in_c"][3:]],
            "brief": ["brief", *there_and_back, "briefly", *burn],
            "jit": ["elsewhere", "relay_burn", "[unknown]", "burn", "count_up"],
        }
    true = found = 0
    for scene, chain in chains.items():
        profile, seconds = guest.scene(python, scene, workload)
        chosen = profile.where(in_a_jit) if scene == "jit" else profile.under(scene)
        true += seconds
        found += assert_chain(chosen, chain, seconds)

    with statistical:
        assert found >= 0.97 * true


@each_python
def test_python_and_c_in_turn_down_to_a_leaf_without_a_frame(guest, python):
    assert_interleaved(guest, python)


@long_form
def test_trampolines_for_perf(guest):
    assert "py::spin:" in guest.text("perf.map")
    assert_interleaved(guest, "3.14", "trampolines")


@each_python
def test_a_signal_handler(guest, python):
    profile, seconds = guest.scene(python, "signal")

    def is_right(sample):
        ours = [f.name for f in sample.frames if f.kind == "python" or "relay" in f.library]
        return " elsewhere relay_burn on_signal burn " in f" {' '.join(ours)} "

    with statistical:
        assert profile.where(is_right).seconds >= 0.95 * seconds, profile.under("on_signal")


@each_python
def test_kernel_frames_and_the_caller_of_the_kernels_leaf(guest, python):
    profile, seconds = guest.scene(python, "in_kernel")
    reads = profile.under("reading").under("read_zero")

    for sample in reads.samples:
        kinds = [kind for kind, _ in groupby(frame.kind for frame in sample.frames)]
        assert kinds[-7:] == ["python", "native"] * 3 + ["kernel"], sample.names
        assert all(caller != callee for caller, callee in pairwise(sample.names)), sample.names
    clearing = profile.under("reading").where(lambda s: s.names[-1] == "__arch_clear_user")
    assert {sample.names[-3:-1] for sample in clearing.samples} == {("vfs_read", "read_zero")}
    with statistical:
        assert reads.seconds > 0.3 * seconds, profile


def test_nearly_all_native_stacks_are_whole(guest):
    profile = guest.profile("cpu")
    # A thread of real-time priority keeps brood from its buffer.
    pids = {guest.ledger("cpu", python, "unswitched").reports[0]["pid"] for python in PYTHONS}
    judged = profile.where(lambda sample: sample.labels["pid"] not in pids and not in_a_jit(sample))
    broken = judged.where(lambda sample: not is_whole(sample))

    print(f"{1 - broken.seconds / judged.seconds:.2%} of {judged.count} samples")
    with statistical:
        assert broken.seconds < 0.01 * judged.seconds, broken
        assert profile.seconds == pytest.approx(profile.accounted, rel=0.03)


@long_form
def test_pypy_is_refused_by_name(guest):
    warnings = [line for line in guest.text("cpu.err").splitlines() if "PyPy" in line]
    pypy = guest.profile("cpu").labelled(process="pypy3")

    assert len(warnings) == 1
    assert "not supported on arm64" in warnings[0]
    assert pypy.count
    assert not any(sample.python for sample in pypy.samples)


@long_form
@each_python
def test_four_threads_each_get_their_wall_time_state_and_name(guest, python):
    reports = guest.ledger("wall", python, "waits").reports

    assert len(reports) == 4
    for report in reports:
        thread = guest.profile("wall").labelled(tid=report["tid"]).under(report["function"])
        busy = thread.where(lambda sample: sample.labels["state"] in {"running", "runnable"})
        assert thread.label_values("thread") == {"the " + report["function"]}
        # It shares the only CPU with brood, so chance decides how many ticks it gets.
        margin = 0.1 if report["function"] == "compute" else 0.05
        with statistical:
            assert thread.seconds == pytest.approx(report["wall"], rel=margin), thread
            assert (busy.seconds > thread.seconds / 2) == (report["function"] == "compute")


@long_form
@each_python
def test_a_wait_has_python_native_and_kernel_frames(guest, python):
    pid = guest.ledger("wall", python, "waits").reports[0]["pid"]
    waits = guest.profile("wall").labelled(pid=pid).under("wait_for_socket")
    wait = max(waits.samples, key=lambda sample: sample.seconds)

    below = wait.frames[wait.names.index("wait_for_socket") + 1 :]
    assert {"native", "kernel"} == {frame.kind for frame in below}, wait
    assert "unix_stream_recvmsg" in wait.names


@long_form
def test_asyncio_tasks_and_their_labels(guest):
    (report,) = guest.ledger("wall", "3.14", "tenants").reports
    profile = guest.profile("wall").labelled(pid=report["pid"])
    waiting = profile.where(lambda sample: "task" in sample.labels).under("wait").under("sleep")

    assert profile.under("spin").label_values("tenant") == {"busy"}
    assert waiting.label_values("tenant") == {"patient"}


@long_form
def test_a_running_greenlet_starts_at_its_own_base(guest):
    ledger = guest.ledger("cpu", "debian", "parked")
    bases = {sample.frames[0].library for sample in ledger.profile.under("spin").samples}

    assert ["_greenlet" in library for library in bases] == [True]
    ledger.assert_each_within(0.05)


@long_form
def test_a_suspended_greenlet(guest):
    report = guest.ledger("wall", "debian", "parked").reports[-1]
    parked = guest.profile("wall").labelled(pid=report["pid"]).under("[greenlet]")

    assert {sample.names for sample in parked.samples} == {("[greenlet]", "park")}
    with statistical:
        assert parked.seconds == pytest.approx(report["wall"], rel=0.05), parked


@long_form
@with_a_gil
def test_waiting_for_the_gil(guest, python):
    pid = guest.ledger("wall", python, "contending").reports[0]["pid"]
    threads = guest.profile("wall").labelled(pid=pid).under("contend")

    with statistical:
        assert threads.labelled(state="gil-wait").seconds > 0.2 * threads.seconds, threads
        assert threads.labelled(state="sleeping").seconds < 0.05 * threads.seconds, threads


@long_form
@with_a_gil
def test_gil_mode_has_the_holders_time_alone(guest, python):
    reports = guest.ledger("gil", python, "contending").reports
    profile = guest.profile("gil").labelled(pid=reports[0]["pid"])
    cpu = sum(report["cpu"] for report in reports)

    with statistical:
        assert 0.7 * cpu < profile.under("contend").seconds < 1.2 * cpu, profile
        assert profile.under("let_go").seconds < 0.1 * cpu, profile


@long_form
def test_dump_shows_both_sides_of_a_deadlock_and_who_holds_the_gil(guest):
    (process,) = json.loads(guest.text("dump.json"))["processes"]
    innermost = {
        thread["name"]: next(f["name"] for f in thread["frames"] if f["kind"] == "python")
        for thread in process["threads"]
    }

    assert innermost == {"MainThread": "hog", "pay": "pay", "audit": "audit", "starve": "starve"}
    assert [thread["name"] for thread in process["threads"] if thread["holds_gil"]] == [
        "MainThread"
    ]


@long_form
def test_memory_by_line(guest):
    report = json.loads(guest.text("memory.debian.holding"))

    resident.assert_holds(guest.profile("memory").labelled(pid=report["pid"]), report["held"])
