"""Real code under PyPy's JIT has only stacks that it can have, or marks their gaps."""

import pytest
from pypy_beds import CONDA, DEBIAN, NEWEST, only
from pypy_programs import POSSIBLE, WRONG, can_run, fits, run_program

from harness.retake import statistical


def check(host, pypy, name):
    if not can_run(pypy, name):
        pytest.skip(f"{name} needs a newer Python than {pypy}")
    verdicts, profile = run_program(host, pypy, name, warm_up=0.8, seconds=0.3, hz=2999)

    assert profile.losses["python_code"] >= verdicts.counts["marked"].total()
    with statistical:
        assert profile.under("measured").seconds >= 0.9 * 0.3, profile.losses
        assert verdicts.share("possible") >= POSSIBLE, verdicts
        assert verdicts.share("wrong") <= WRONG, verdicts


@only(NEWEST, since=(3, 6))
@pytest.mark.parametrize("name", ["asyncio", "difflib", "async_layers"])
def test_delegating_frames(host, pypy, name):
    check(host, pypy, name)


@only(DEBIAN, CONDA, since=(3, 6))
def test_callers_in_bridges(host, pypy):
    check(host, pypy, "ast_unparse")


def test_a_gap_excuses_no_other_frame():
    a, b, c, gap = ("a",), ("b",), ("c",), ("[unknown]",)

    assert fits((a, gap, c), (a, b, b, c))
    assert not fits((a, gap, b), (a, b, c))
    assert not fits((b, gap, c), (a, b, c))
