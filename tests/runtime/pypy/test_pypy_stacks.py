"""PyPy's stacks, interpreted and compiled, against PyPy's own view of them."""

import pytest
from pypy_beds import (
    ANY,
    CONDA,
    DEBIAN,
    NEWEST,
    ledger_by_function,
    only,
    run_shapes,
)

from harness.retake import statistical


@only(DEBIAN, NEWEST, since=ANY)
@pytest.mark.parametrize("jit", ["off", "default"])
def test_a_known_chain_has_its_time(host, pypy, jit):
    [(report, samples, right)] = run_shapes(host, pypy, "--jit", jit, "shapes.py", "chain")

    assert [name for name, _, _ in report["leaf_stack"]] == [
        "chain",
        "outer",
        "inner",
        "looping_leaf",
    ]
    with statistical:
        assert right.seconds >= 0.97 * (report["seconds"] - report["stalled"]), samples
        assert right.seconds <= 1.05 * report["seconds"], samples


@only(DEBIAN, NEWEST, since=ANY)
def test_compiled_shapes_have_their_exact_stacks(host, pypy):
    shapes = [
        "inlined",
        "allocating",
        "generators",
        "recursion",
        "deep_recursion",
        "recursion_in_loops",
    ]
    results = list(run_shapes(host, pypy, "shapes.py", *shapes, hz=1999))

    assert len(results) == len(shapes)
    for report, samples, right in results:
        with statistical:
            assert samples.seconds >= 0.9 * (report["seconds"] - report["stalled"]), samples
            assert right.count >= 0.95 * samples.count, samples


@only(NEWEST, since=ANY)
def test_c_frames_at_the_leaf(host, pypy):
    library = host.compile("libcrunch.c", "libcrunch.so", "-shared", "-fPIC")
    recording = host.record()
    host.introduce(pypy)
    [report] = host.run(pypy, "calling_c.py", library).reports
    profile = recording.stop().under("call_c")

    def is_right(sample):
        callee = sample.frames[sample.names.index("call_c") + 1 :]
        return any(f.name == "crunch" and f.library.endswith("libcrunch.so") for f in callee)

    right = profile.where(is_right)
    assert not any(f.name == "[unknown]" for s in profile.samples for f in s.python), profile
    with statistical:
        assert right.seconds >= 0.9 * report["seconds"], profile


@only(CONDA, since=ANY)
def test_deep_stacks_are_whole_or_marked(host, pypy):
    recording = host.record(hz=999)
    host.introduce(pypy)
    whole, _ = host.run(pypy, "deep.py", 900, 1500).reports
    profile = recording.stop()

    ledger = ledger_by_function(profile.where(lambda s: "[truncated]" not in s.names), [whole])
    ledger.assert_share_found(0.9)
    cut = profile.under("[truncated]").under("spin")
    assert profile.losses["python_depth"] >= cut.count > 0
    with statistical:
        assert cut.seconds >= 0.09, profile


@only(NEWEST, since=(3, 6))
def test_names_are_text(host, pypy):
    recording = host.record()
    host.introduce(pypy)
    reports = host.run(pypy, "names.py").reports

    ledger = ledger_by_function(recording.stop(), reports)
    ledger.assert_share_found(0.9)
    with statistical:
        assert ledger.found.keys() == ledger.true.keys()


@only(CONDA, since=(3, 8))
def test_generated_code_among_much_other_code(host, pypy):
    workload = host.start(pypy, "crowded.py").wait_for_line("ready")
    recording = host.record("-p", workload.pid)
    reports = workload.tell().finish().reports

    ledger_by_function(recording.finish(), reports).assert_share_found(0.95)


@only(DEBIAN, since=ANY)
def test_greenlets(host, pypy):
    recording = host.record()
    host.introduce(pypy)
    reports = host.run(pypy, "switching.py").reports
    for report in reports:
        # PyPy's own view goes on into the frames of the greenlet's parent.
        del report["stack"][: [name for name, _, _ in report["stack"]].index("_greenlet_start")]

    ledger_by_function(recording.stop(), reports).assert_share_found(0.95)
