"""Processes that are gone before brood can look at them still have their frames."""

from harness import interpreters, matrix

forked = matrix.recording("short_lived.py", "fork")
spawned = matrix.recording("short_lived.py", "spawn")
served = matrix.recording("short_lived.py", "forkserver")
executed = matrix.recording("short_lived.py", "exec")

python_3 = interpreters.where(lambda python: python.version >= (3, 0))


def check(ledger):
    assert len({report["pid"] for report in ledger.reports}) == 10
    ledger.assert_share_found(0.97)
    assert ledger.profile.under("task").label_values("process") == {"short_lived.py"}


def test_fork(forked, python):
    check(forked(python))


@python_3
def test_spawn(spawned, python):
    check(spawned(python))


@python_3
def test_forkserver(served, python):
    check(served(python))


def test_exec(executed, python):
    check(executed(python))
