"""The lines and names of PyPy's frames, against its own frames and its trace hook."""

import pytest
from pypy_beds import DEBIAN, NEWEST, PYTHON_2, only
from pypy_lines import Tally, judge_hot_lines, judge_program_lines, lines_of_program, share

from harness.retake import statistical


@pytest.mark.parametrize(
    ("jit", "shapes"),
    [("off", ["generator", "zigzag"]), ("default", ["inlined", "keyed", "zigzag"])],
    ids=["interpreted", "compiled"],
)
@only(DEBIAN, NEWEST, PYTHON_2)
def test_frames_are_on_their_hot_lines(host, pypy, jit, shapes):
    tallies = dict(judge_hot_lines(host, pypy, jit, shapes, hz=999))

    assert list(tallies) == shapes
    for tally in tallies.values():
        assert not tally.callers["wrong"], tally
        with statistical:
            assert share(tally.callers, "right") >= 0.9, tally
            assert share(tally.leaf, "right") >= 0.85, tally


@only(NEWEST, since=(3, 6))
def test_lines_are_possible_while_the_jit_warms_up(host, pypy):
    possible = lines_of_program(host, pypy, "pprint")
    recording = host.record("--python-only", hz=999)
    host.run(pypy, host.folder / "programs.py", "pprint", "run", 0, 0.6)

    tally = judge_program_lines(recording.stop(), possible, Tally())
    with statistical:
        assert share(tally.callers, "right") >= 0.9, tally
        assert share(tally.callers, "wrong") <= 0.01, tally
        assert share(tally.leaf, "wrong") <= 0.02, tally
