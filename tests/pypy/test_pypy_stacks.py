"""PyPy's stacks, interpreted and compiled, against PyPy's own view of them."""

import pytest
from pypy_beds import (
    CONDA,
    DEBIAN,
    judge_program,
    ledger_by_function,
    only,
    stack_under,
    stacks_of_program,
)


def run_shapes(host, *command):
    """Yields for each shape its report, its samples, and those of them with the leaf's stack."""
    recording = host.record()
    reports = host.run(*command).reports
    profile = recording.stop().under("measured")
    for report in reports:
        stack = tuple(map(tuple, report["leaf_stack"]))
        samples = profile.under(report["shape"])
        right = samples.where(lambda s, stack=stack: stack_under(s, "measured") == stack)
        yield report, samples, right


@pytest.mark.parametrize("jit", ["off", "default"])
def test_a_known_chain_has_its_time(host, pypy, jit):
    [(report, _, right)] = run_shapes(host, pypy, "--jit", jit, "shapes.py", "chain")

    assert [name for name, _, _ in report["leaf_stack"]] == [
        "chain",
        "outer",
        "inner",
        "looping_leaf",
    ]
    assert 0.97 <= right.seconds / report["seconds"] <= 1.05, right


def test_compiled_shapes_have_their_exact_stacks(host, pypy):
    shapes = ["inlined", "allocating", "generators", "recursion", "recursion_in_loops"]
    results = list(run_shapes(host, pypy, "shapes.py", *shapes))

    assert len(results) == len(shapes)
    for report, samples, right in results:
        assert samples.seconds >= 0.9 * report["seconds"], samples
        assert right.count >= 0.95 * samples.count, samples


@pytest.mark.parametrize(
    ("pypy", "name"), [(DEBIAN, "tree"), (CONDA, "fractions")], ids=str, indirect=["pypy"]
)
def test_bridges_show_no_calls_that_have_returned(host, pypy, name):
    stacks = stacks_of_program(host, pypy, name)
    recording = host.record()
    host.run(pypy, "programs.py", name, "run", 0.6, 0.2)
    profile = recording.stop()

    right, extra_leaf, _ = judge_program(profile, stacks)
    assert right + extra_leaf >= 0.95, profile.under("measured")


@only(DEBIAN)
def test_c_frames_at_the_leaf(host, pypy):
    library = host.compile("libcrunch.c", "libcrunch.so", "-shared", "-fPIC")
    recording = host.record(mixed=True)
    [report] = host.run(pypy, "calling_c.py", library).reports
    profile = recording.stop().under("call_c")

    def is_right(sample):
        callee = sample.frames[sample.names.index("call_c") + 1 :]
        return any(f.name == "crunch" and f.library.endswith("libcrunch.so") for f in callee)

    right = profile.where(is_right)
    assert right.seconds >= 0.9 * report["seconds"], profile
    assert not profile.under("[unknown]").samples, profile


@only(CONDA)
def test_deep_stacks_are_whole_or_marked(host, pypy):
    recording = host.record(hz=999)
    whole, _ = host.run(pypy, "deep.py", 900, 1500).reports
    profile = recording.stop()

    ledger = ledger_by_function(profile.where(lambda s: s.names[0] != "[truncated]"), [whole])
    ledger.assert_share_found(0.9)
    cut = profile.under("[truncated]").under("spin")
    assert cut.seconds >= 0.09, profile
    assert profile.losses["python_depth"] >= cut.count


@only(DEBIAN)
def test_names_are_text(host, pypy):
    recording = host.record()
    reports = host.run(pypy, "names.py").reports

    ledger = ledger_by_function(recording.stop(), reports)
    ledger.assert_share_found(0.9)
    assert ledger.found.keys() == ledger.true.keys()


@only(CONDA)
def test_generated_code_among_much_other_code(host, pypy):
    workload = host.start(pypy, "crowded.py").wait_for_line("ready")
    recording = host.record("-p", workload.pid)
    reports = workload.tell().finish().reports

    ledger_by_function(recording.finish(), reports).assert_share_found(0.95)
