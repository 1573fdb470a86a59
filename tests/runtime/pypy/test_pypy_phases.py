"""[gc], [jit] and the split of the time, against PyPy's own clocks."""

import re
import shutil

import pytest
from phase_truth import split_of
from pypy_beds import ANY, CONDA, NEWEST, WORKLOADS, change_library, only

from harness import pprof
from harness.host import Host
from harness.interpreters import DEBIAN as CPYTHON
from harness.retake import statistical

SECONDS = 0.08
STEADY = {
    "compiled": "compiled",
    "interpreted": "interpreted",
    "reading": "native",
    "collecting_by_hand": "gc",
}
MIXED = ["warming", "collecting"] * 4
SCENES = [*STEADY, *MIXED, "called_by_the_tracer", "beside_the_tracer"]

# PyPy's clocks run on while it waits for a CPU, and some phases are preempted more than others.
UNPREEMPTED = ["chrt", "--fifo", 1]

old_and_new = only(CONDA, NEWEST, since=ANY)


@pytest.fixture(scope="module")
def recorded():
    """Runs every scene once for each build that is asked for."""
    runs = {}

    def run(pypy):
        if pypy not in runs:
            with Host() as host:
                shutil.copytree(WORKLOADS, host.folder, dirs_exist_ok=True)
                recording = host.record(hz=999)
                reports = host.run(*UNPREEMPTED, pypy, "scenes.py", SECONDS, *SCENES).reports
                runs[pypy] = recording.stop(), reports
        return runs[pypy]

    return run


def assert_as_pypy_times_them(warming, collecting):
    """PyPy counts a collection that the JIT sets off for both, and brood for the collector."""
    assert warming.true_jit > 0.15
    assert collecting.true_gc > 0.15
    with statistical:
        assert warming.found["jit"] < warming.true_jit + 0.12
        assert warming.found["jit"] > warming.true_jit - warming.true_gc - 0.12
        assert collecting.found["gc"] == pytest.approx(collecting.true_gc, abs=0.12)


@old_and_new
def test_warm_up_and_collections_take_the_time_that_pypy_says(recorded, pypy):
    warming, collecting = (split_of(*recorded(pypy), scene) for scene in ("warming", "collecting"))

    assert_as_pypy_times_them(warming, collecting)


@old_and_new
def test_a_scene_that_stays_in_one_phase(recorded, pypy):
    found = {scene: split_of(*recorded(pypy), scene).found for scene in STEADY}

    assert not found["interpreted"]["jit"]
    with statistical:
        assert {scene: found[scene][phase] for scene, phase in STEADY.items()} == pytest.approx(
            dict.fromkeys(STEADY, 1), abs=0.2
        )


@old_and_new
def test_what_runs_while_the_jit_is_tracing_is_not_warm_up(recorded, pypy):
    profile, reports = recorded(pypy)
    called, beside = (split_of(profile, reports, s) for s in SCENES if s.endswith("tracer"))
    inner, bystander = called.samples.under("arithmetic"), profile.under("bystander")

    assert called.true_jit > 0.8
    assert beside.true_jit > 0.8
    with statistical:
        assert inner.labelled(phase="compiled").count > 0.9 * inner.count
        assert bystander.labelled(phase="compiled").count > 0.8 * bystander.count


@old_and_new
def test_a_marker_is_the_last_python_frame_of_just_the_samples_in_its_phase(recorded, pypy):
    profile, _ = recorded(pypy)

    assert profile.under("fresh").under("[jit]").count
    assert profile.under("collecting").under("[gc]").count
    for sample in profile.samples:
        names = [frame.name for frame in sample.python]
        markers = [name for name in names if name in ("[gc]", "[jit]")]
        phase = sample.labels.get("phase")
        assert markers == ([f"[{phase}]"] if phase in ("gc", "jit") else []), sample
        assert not markers or markers == names[-1:], sample


@only(NEWEST, since=ANY)
@pytest.mark.parametrize(
    ("options", "env"),
    [
        (["--mode", "wall", "--python-only"], {}),
        ([], {"PYPYLOG": "jit-tracing,gc-minor,gc-collect-step:/dev/null"}),
    ],
    ids=["wall", "logging"],
)
def test_under_other_settings(host, pypy, options, env):
    recording = host.record(*options, hz=999)
    scenes = ("warming", "collecting", "called_by_the_tracer")
    command = [*UNPREEMPTED, pypy, "scenes.py", SECONDS, *MIXED, scenes[-1]]
    reports = host.run(*command, env=env).reports
    profile = recording.stop()
    warming, collecting, called = (split_of(profile, reports, scene) for scene in scenes)

    assert profile.labelled(state="sleeping").label_values("phase") <= {None}
    assert_as_pypy_times_them(warming, collecting)
    with statistical:
        assert called.found["compiled"] > 0.7


@only(NEWEST, since=ANY)
def test_workers_that_live_for_20_ms(host, pypy):
    recording = host.record("--python-only", hz=999)
    reports = host.run(*UNPREEMPTED, pypy, "scenes.py", 0.02, "workers", 30).reports
    profile = recording.stop()

    assert_as_pypy_times_them(*(split_of(profile, reports, s) for s in ("warming", "collecting")))


@only(NEWEST, since=ANY)
def test_without_the_jit_nothing_is_compiled_or_warming_up(host, pypy):
    recording = host.record()
    loop = (
        "import truth; kept = []; truth.spin(0.15, lambda: kept.extend([i] for i in range(9999)))"
    )
    host.run(pypy, "--jit", "off", "-c", loop)
    phases = recording.stop().label_values("phase")

    assert {"interpreted", "gc"} <= phases <= {"interpreted", "gc", "native", None}


def shares_in(text):
    [line] = re.findall(r"Phases: of [\d.]+ s, (.*?)\.(?: Coverage|\n)", text)
    return {words: float(share) for share, words in re.findall(r"([\d.]+)% ([^,]+)", line)}


@only(NEWEST, since=ANY)
def test_the_split_is_in_the_summary_and_in_reports_of_the_stored_profile(host, pypy):
    scenes = ("compiled", "interpreted", "warming", "collecting", "reading")
    recording = host.record("--", pypy, "scenes.py", 0.04, *scenes)
    profile = recording.finish()
    phased = profile.where(lambda sample: "phase" in sample.labels)
    words = {
        "compiled": "compiled",
        "interpreted": "interpreted",
        "jit": "warm-up [jit]",
        "gc": "collecting [gc]",
        "native": "in C without the GIL",
    }
    shares = {
        text: 100 * phased.labelled(phase=p).count / phased.count for p, text in words.items()
    }

    def report(source, *options):
        return host.run(host.brood, "report", source, *options).stdout

    texts = [report(recording.output, "--format", f, "-o", "-") for f in ("text", "html")]
    for text in (recording.brood.stderr, *texts):
        found = shares_in(text)
        assert {text: found[text] for text in shares} == pytest.approx(shares, abs=0.051)

    report(recording.output, "--group-by", "phase", "-o", "phases.folded")
    roots = {
        line.split(";")[0] for line in (host.folder / "phases.folded").open() if "fresh" in line
    }
    assert {"interpreted", "jit"} <= roots
    report("phases.folded", "--python-only", "-o", "again.pb.gz")
    again = pprof.read(host.folder / "again.pb.gz")
    for marker in ("[gc]", "[jit]"):
        assert again.under(marker).count == profile.under(marker).count > 0


def test_cpython_has_no_phases(host):
    recording = host.record("--", CPYTHON, "-c", "import truth; truth.spin(0.02)")

    assert recording.finish().under("spin").label_values("phase") == {None}
    assert "Phases" not in recording.brood.stderr


def rename_minor_collections(image):
    image[:] = image.replace(b"gc-minor\0", b"gc-young\0")


@only(NEWEST, since=ANY)
def test_a_build_whose_collector_is_not_recognised_loses_its_phases_alone(host, pypy):
    change_library(host, pypy, rename_minor_collections)
    recording = host.record(hz=999)
    for _ in range(2):
        host.run(pypy, "scenes.py", 0.05, "collecting")
    profile = recording.stop()

    [warning] = recording.brood.messages("warning")
    assert "will show no [gc], [jit] or phases" in warning
    assert profile.under("collecting").label_values("phase") == {None}
    assert "Phases" not in recording.brood.stderr
