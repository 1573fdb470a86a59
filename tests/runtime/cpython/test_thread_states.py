"""A thread has one stack, however many interpreters and thread states it passes through."""

import pytest

from harness import interpreters, matrix
from harness.host import Host
from harness.ledger import Ledger
from harness.retake import statistical

# One for each way in which a call shows on the C stack.
has_c_api = interpreters.only("2.7", "3.9", "3.11", "3.12", "3.13t", "3.15")
SCENES = [
    "second_state",
    "in_either_order",
    "lent",
    "lent_state",
    "lent_by_a_thread",
    "buried",
    "there_and_back",
]

by_library = matrix.recording("nesting.py", "library", "in_either_order")
fresh = matrix.recording("nesting.py", "library", "fresh")


@pytest.fixture(scope="module")
def by_c_api(request):
    """A function from an interpreter and a scene to their ledger."""
    with Host() as host:
        host.compile("libstates.c", "libstates.so", "-shared", "-fPIC")
        recording, runs = host.record(), {}
        for python in matrix.interpreters_wanted(request):
            host.introduce(python)
            for scene in SCENES:
                runs[python, scene] = host.run(
                    python, "-S", "nesting.py", "c_api", scene, status=None
                )
        profile = recording.stop()

    def ledger_of(python, scene):
        assert runs[python, scene].status == 0, runs[python, scene]
        return Ledger(profile, runs[python, scene].reports)

    return ledger_of


def assert_exact(ledger):
    ledger.assert_share_found(0.97)
    assert ledger.found.keys() == ledger.true.keys(), str(ledger)


@interpreters.only("3.8", "3.10", "3.12", "3.13", "3.14", "3.14t")
def test_subinterpreters_of_the_standard_library(by_library, python):
    assert_exact(by_library(python))


@interpreters.only("3.13", "3.14", "3.15")
def test_fresh_interpreters_have_their_own_names(fresh, python):
    assert_exact(fresh(python))


@has_c_api
@pytest.mark.parametrize("scene", SCENES[:-1])
def test_states_that_c_swaps(by_c_api, python, scene):
    assert_exact(by_c_api(python, scene))


@interpreters.only("3.13t", "3.14t")
def test_a_state_that_was_borrowed_before_brood_started(host, python):
    host.compile("libstates.c", "libstates.so", "-shared", "-fPIC")
    scene = [python, "-S", "nesting.py", "c_api", "lent_and_awaited"]
    workload = host.start(*scene, env={"PAUSES": "1"}).wait_for_line("ready")
    recording = host.record()
    workload.tell().finish()

    assert_exact(Ledger(recording.stop(), workload.reports))


@has_c_api
def test_a_call_back_into_the_first_interpreter(by_c_api, python):
    ledger = by_c_api(python, "there_and_back")
    if python.version >= (3, 11):
        assert_exact(ledger)
        return

    lost = ledger.profile.where(lambda sample: sample.names[:1] == ("[unknown]",))
    assert not ledger.found
    losses = ledger.profile.losses
    assert losses["python_frame"] + losses["python_thread"] >= lost.count
    with statistical:
        assert losses["python_frame"] >= 0.9 * lost.count
        assert lost.seconds >= 0.9 * ledger.certain.total() > 0


def embedded(host, python):
    """The interpreter's library, and what that needs to find the rest."""
    home = python.path.parent.parent
    [library] = home.glob("lib/libpython*.so.1.0")
    return library, {"PYTHONHOME": str(home), "PYTHONPATH": str(host.folder)}


@pytest.mark.parametrize(
    ("mode", "names"), [("cpu", ["2.7", "3.11", "3.13t", "3.14"]), ("wall", ["3.10", "3.12"])]
)
def test_states_that_a_program_hands_to_its_threads(host, mode, names):
    program = host.compile("handing_over.c", "handing_over")
    holding = "import truth; truth.work(0.05)"
    releasing = "import truth, zlib; truth.work(0.05, lambda: zlib.compress(b'ab' * 50000))"
    recording = host.record(f"--mode={mode}", hz=1999)
    runs = []
    for name in names:
        library, env = embedded(host, interpreters.named(name))
        runs.append(host.run(program, library, holding, releasing, releasing, env=env))
    profile = recording.stop().where(lambda s: s.labels.get("state", "running") == "running")

    for run in runs:
        maker = profile.labelled(tid=run.pid).under("keep_busy")
        with statistical:  # its samples before the first of another thread can't tell
            assert maker.where(lambda sample: sample.python).count <= 2 < maker.count, maker
        ledger = Ledger(profile, run.reports)
        ledger.assert_no_wrong_stack()
        with statistical:
            assert ledger.share_found >= 0.9, ledger


@pytest.mark.parametrize(
    ("name", "how"),
    [("3.12", "Py_BytesMain"), ("3.13", "PyRun_SimpleString"), ("3.14", "Py_BytesMain")],
)
def test_a_python_that_is_started_again_has_its_own_names(host, name, how):
    program = host.compile("restarting.c", "restarting")
    library, env = embedded(host, interpreters.named(name))
    sources = [f"import truth\ndef {own}(): truth.work(0.03)\n{own}()" for own in "abcdef"]

    recording = host.record()
    run = host.run(program, library, how, *sources, env=env)

    Ledger(recording.stop(), run.reports).assert_share_found(0.9)
