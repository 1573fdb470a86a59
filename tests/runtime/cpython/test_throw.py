"""Generators and coroutines that are entered by throw(), close() or cancellation."""

import pytest

from harness import interpreters, matrix
from harness.ledger import callers_of_work
from harness.retake import statistical

pytestmark = interpreters.where(lambda python: python.version >= (3, 6) and python.name[0] == "3")

thrown = matrix.recording("thrown.py", 0.05, hz=1999)


def own_names(stack):
    return tuple(name for name, file, _ in stack if file.endswith("thrown.py"))


def test_the_whole_chain(thrown, python, host):
    ledger = thrown(python)
    if python.version != (3, 9):
        ledger.assert_share_found(0.97)
        assert ledger.found.keys() == ledger.true.keys(), str(ledger)
        return

    # The tracebacks of 3.9 break off at a throw, so the next version says what is right.
    true = [
        report["stack"]
        for report in host.run(interpreters.named("3.10"), "thrown.py", 1e-6).reports
    ]
    assert sorted(map(own_names, ledger.found)) == sorted(map(own_names, true))
    with statistical:
        assert ledger.found.total() == pytest.approx(ledger.certain.total(), rel=0.03), str(ledger)


def test_the_step_of_a_task_is_above_all_of_its_coroutines(thrown, python):
    working = thrown(python).profile.where(callers_of_work)
    failed = working.under("request" if python.version >= (3, 9) else "query")

    def is_in_order(sample):
        rest = sample.frames[
            sample.names.index("Handle._run" if python.version >= (3, 11) else "_run") :
        ]
        kinds = [frame.kind for frame in rest if frame.kind != "kernel"]
        first = kinds.index("python", 1)
        return set(kinds[first : first + 4]) == {"python"}

    assert failed.count > 0
    assert all(map(is_in_order, failed.samples)), failed
    assert working.losses["native_order"] == 0
    with statistical:
        assert working.under("[unknown]").count < 0.03 * working.count, working
