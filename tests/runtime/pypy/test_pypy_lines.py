"""The lines and names of PyPy's frames, against its own frames and its trace hook."""

from pypy_beds import DEBIAN, NEWEST, every_build, only
from pypy_lines import Tally, judge_hot_lines, judge_program_lines, lines_of_program, share

from harness.retake import statistical

SHAPES = ["inlined", "generator", "zigzag"]


@every_build
def test_interpreted_frames_are_on_their_hot_lines(host, pypy):
    tallies = dict(judge_hot_lines(host, pypy, "off", SHAPES, hz=999))

    assert list(tallies) == SHAPES
    for tally in tallies.values():
        assert not tally.callers["wrong"], tally
        with statistical:
            assert share(tally.callers, "right") >= 0.98, tally
            assert share(tally.leaf, "right") >= 0.9, tally


@only(DEBIAN, NEWEST)
def test_lines_are_possible_while_the_jit_warms_up(host, pypy):
    possible = lines_of_program(host, pypy, "pprint")
    recording = host.record("--python-only", hz=999)
    host.run(pypy, "programs.py", "pprint", "run", 0, 0.4)
    profile = recording.stop()

    tally = judge_program_lines(profile, possible, Tally())
    measured = profile.under("measured").under("repeat")
    with_lines = measured.where(lambda s: all(frame.line for frame in s.python[:3]))
    with statistical:
        assert share(tally.callers, "wrong") <= 0.01 < share(tally.callers, "right"), tally
        assert share(tally.leaf, "wrong") <= 0.02, tally
        assert with_lines.count >= 0.95 * measured.count, measured
