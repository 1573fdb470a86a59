"""Hooks, signal handlers, finalizers and the like have their callers; see called_back.py."""

from harness import interpreters, matrix
from harness.retake import statistical

called_back = matrix.recording("called_back.py", 0.015)


@interpreters.only("3.9", "3.11", "3.15")
def test_what_the_interpreter_calls_of_its_own_accord(called_back, python):
    ledger = called_back(python)

    ledger.assert_share_found(0.93)
    with statistical:
        assert ledger.found.keys() == ledger.true.keys(), str(ledger)
