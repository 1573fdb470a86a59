"""Names, files, lines and depth are what the interpreter itself says they are."""

import pytest

from harness import interpreters, matrix
from harness.ledger import callers_of_work
from harness.retake import statistical

MAX_DEPTH = 1024

lines = matrix.recording("lines.py")
leaf_lines = matrix.recording("leaf_lines.py")
names = matrix.recording("names.py")
deep = matrix.recording("deep.py", 900, MAX_DEPTH, hz=1499)
too_deep = matrix.recording("deep.py", 3000, hz=499)
new_name = matrix.recording("generated.py", "name")
new_file = matrix.recording("generated.py", "file")
new_lines = matrix.recording("generated.py", "lines")


def assert_all_found(ledger):
    ledger.assert_share_found(0.9)
    with statistical:
        assert ledger.found.keys() == ledger.true.keys(), str(ledger)


@interpreters.every
def test_lines_of_callers(lines, python):
    assert_all_found(lines(python))


@interpreters.every
def test_line_of_the_innermost_frame(leaf_lines, python):
    run = leaf_lines(python)
    first, second = run.reports
    loops = run.whole_profile.labelled(pid=first["pid"]).under("two_loops")

    def seconds_on(lines):
        return loops.where(lambda sample: sample.python[1].line in lines).seconds

    # The loops are short, so a share is steadier than a time.
    true_share = first["seconds"] / (first["seconds"] + second["seconds"])
    with statistical:
        assert seconds_on(first["lines"]) / loops.seconds == pytest.approx(true_share, abs=0.05)
        assert seconds_on(first["lines"] + second["lines"]) >= 0.95 * loops.seconds, loops


def test_names_in_any_script_and_with_any_character(names, python):
    assert_all_found(names(python))


def test_deep_stacks_are_whole(deep, python):
    ledger = deep(python)
    at_the_limit = ledger.profile.where(lambda sample: len(sample.python) == MAX_DEPTH)

    # Reading the clock takes one frame more, which is over the limit.
    spinning = ledger.profile.under("spin").where(lambda sample: sample.python[-1].name == "spin")
    whole = set(map(callers_of_work, spinning.samples))
    assert whole - {None} == ledger.true.keys()
    assert at_the_limit.count > 0
    with statistical:
        assert ledger.share_found >= 0.8, str(ledger)


def test_deeper_stacks_keep_their_leaf_end(too_deep, python):
    ledger = too_deep(python)
    [(true_stack, seconds)] = ledger.true.items()
    working = ledger.profile.under("spin")

    assert working.count > 0
    assert working.losses["python_depth"] > 0
    for sample in working.samples:
        marker, *kept = callers_of_work(sample)
        assert marker[0] == "[truncated]"
        assert len(sample.python) == 1 + MAX_DEPTH
        assert tuple(kept) == true_stack[-len(kept) :]
    with statistical:
        assert 0.8 * ledger.certain[true_stack] <= working.seconds <= 1.2 * seconds, working


def check_reuse(ledger):
    reuse = ledger.reports[-1]
    assert reuse["addresses"] < reuse["functions"], "no address was used twice"
    assert len(ledger.true) == reuse["functions"]
    ledger.assert_share_found(0.9)


def test_reused_code_address_with_another_name(new_name, python):
    check_reuse(new_name(python))


def test_reused_code_address_with_another_file(new_file, python):
    check_reuse(new_file(python))


def test_reused_code_address_with_another_line_table(new_lines, python):
    check_reuse(new_lines(python))


@interpreters.only("3.11", "3.14")
def test_code_is_sent_again_when_the_daemon_has_dropped_it(host, python):
    recording = host.record(hz=999)
    host.introduce(python)
    host.run(python, "much_code.py")
    late = recording.stop().where(lambda one: any(n.startswith("late_") for n in one.names))

    assert late.under("lasting").count > late.count / 2
