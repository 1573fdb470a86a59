"""The quick form of tests/bench/random_programs.py, which has the samples to tell 0.01%."""

import pytest

from harness import matrix, random_program
from harness.host import HZ, Host
from harness.retake import statistical

SEED = 1
SECONDS = 0.5


@pytest.fixture(scope="module")
def verdicts(request):
    with Host() as host:
        return random_program.judge(host, matrix.interpreters_wanted(request), SEED, SECONDS)


def test_every_stack_is_one_that_the_program_can_have(verdicts, python):
    verdict = verdicts[python]

    assert verdict.impossible.total() <= 2, verdict.impossible
    with statistical:
        assert verdict.count - verdict.lost > 0.9 * SECONDS * HZ
