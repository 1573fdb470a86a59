"""Comparisons that know their noise: the lists, --scale, --fail-if-grew and JSON."""

import json
import os
import random
import shutil

import pytest

from harness.beds import TESTS
from harness.host import FAVOURED, Host
from harness.interpreters import DEBIAN
from harness.retake import statistical
from report.stored import START, Stored

GREW = 3
GATE = "--fail-if-grew", 10
PAIRS = int(os.environ.get("GATE_PAIRS", 1))
HZ = int(os.environ.get("GATE_HZ", 499))


@pytest.fixture(scope="module")
def runs():
    """For each pair a base, the same again, and one that takes 20% longer."""
    with Host() as host:
        shutil.copy(TESTS / "report/workloads/nightly.py", host.folder)

        def record(name, slowdown):
            options = "-F", HZ, "-o", name, "--", DEBIAN, "-S", "nightly.py", slowdown
            host.run(*FAVOURED, host.brood, "record", *options)
            return host.folder / name

        yield [
            [record(f"{pair}-{run}.pb.gz", slowdown) for run, slowdown in enumerate([0, 0, 20])]
            for pair in range(PAIRS)
        ]


def fails(report, now, base, *options):
    result = report(now, "--diff", base, *GATE, *options, status=None)
    assert result.returncode in (0, GREW), result.stderr
    return result.returncode == GREW


def test_the_rates_on_real_runs(report, runs):
    alarms = sum(fails(report, same, base) for base, same, _ in runs)
    caught = sum(fails(report, slow, base) for base, _, slow in runs)

    print(f"\nOf {PAIRS} pairs at {HZ} Hz: {alarms} false alarms, {caught} slowdowns caught")
    with statistical:
        assert alarms <= 0.02 * PAIRS
        assert caught >= 0.95 * PAIRS


def test_the_cause_of_a_real_slowdown_leads(report, runs):
    base, _, slow = runs[0]
    question = slow, "--diff", base, *GATE, "--sort", "total", "--hide", "truth.py", "--python-only"
    lines = report(*question, status=None).stdout.splitlines()
    answer = json.loads(report(*question, "--format", "json", status=None).stdout)
    functions = {f["name"]: f for f in answer["functions"] if "nightly.py" in str(f["file"])}
    own = report(slow, "--diff", base, *GATE, *question[-3:], status=None).stdout.splitlines()

    assert len(lines) <= 40
    assert lines[4].split()[:4] == ["Total", "Before", "Now", "Self"]
    with statistical:
        assert own[5].split()[-2] == "parse"
        assert answer["total"] - answer["total_before"] == pytest.approx(0.2, abs=0.08)
        parse = functions["parse"]
        assert (parse["total_before"], parse["total"]) == pytest.approx((0.5, 0.7), abs=0.07)
        assert parse["changed"]
        assert not functions["store"]["changed"]


def scattered(chance, share):
    """A busy thread that is in `f` at that share of its ticks, each by itself."""
    stored = Stored()
    for _ in range(1500):
        stored.then(1, "main", "f" if chance.random() < share else "g")
    return stored


def test_the_rates_where_only_noise_tells(report, tmp_path):
    """With no growth allowed, unchanged runs differ by more than that every other time."""
    chance = random.Random(1)
    for run in range(11):
        scattered(chance, 0.5).write(tmp_path / f"{run}.pb.gz")
    scattered(chance, 0.6).write(tmp_path / "slow.pb.gz")
    strict = "--focus", "^f", "--fail-if-grew", 0
    pairs = [(f"{a}.pb.gz", f"{b}.pb.gz") for a in range(11) for b in range(11) if a != b]

    assert sum(fails(report, *pair, *strict) for pair in pairs) <= 2
    assert all(fails(report, "slow.pb.gz", f"{run}.pb.gz", *strict) for run in range(11))


def write_sides(folder, add):
    add(add(Stored(START - 60, 2), 100, "main", "long"), 9, "main", "rare").write(
        folder / "old.pb.gz"
    )
    add(add(Stored(START, 3), 120, "main", "long"), 11, "main", "rare").write(folder / "new.pb.gz")


def test_times_show_that_a_long_stretch_has_little_noise(report, tmp_path):
    write_sides(tmp_path, Stored.add)
    untimed = report("new.pb.gz", "--diff", "old.pb.gz", *GATE)
    assert "2 changes are within sampling noise, and left out" in untimed.stdout
    assert "app.py" not in untimed.stdout
    assert "noise could hide a growth of 10%" in untimed.stderr

    write_sides(tmp_path, Stored.then)
    timed = report("new.pb.gz", "--diff", "old.pb.gz", *GATE, status=GREW)
    assert timed.stdout.splitlines()[2:] == [
        "Compared with a base, 2026-12-25 05:09:00 UTC, 2.00 s long, not scaled: "
        "1.09 s before, 1.31 s now (+20.2%).",
        "",
        "   Self   Before      Now    Total  Functions that grew",
        "+0.20 s   1.00 s   1.20 s  +0.20 s  long (srv/app.py)",
        "",
        "   Self   Before      Now    Total  Functions that shrank",
        "",
        "1 change is within sampling noise, and left out.",
    ]
    assert "changed by +0.22 s (+20.2%) from 1.09 s; 10% is allowed" in timed.stderr


def test_the_list_by_total_and_its_json(report, tmp_path):
    write_sides(tmp_path, Stored.then)
    question = "new.pb.gz", "--diff", "old.pb.gz", "--scale", "none", "--sort", "total"
    answer = json.loads(report(*question, "--format", "json").stdout)

    assert report(*question).stdout.splitlines()[4:7] == [
        "  Total   Before      Now     Self  Functions that grew",
        "+0.22 s   1.09 s   1.31 s  +0.00 s  main (srv/app.py)",
        "+0.20 s   1.00 s   1.20 s  +0.20 s  long (srv/app.py)",
    ]
    keys = "name", "self_before", "self", "total_before", "total", "changed"
    assert [tuple(map(function.get, keys)) for function in answer["functions"]] == [
        ("main", 0, 0, 1.09, 1.31, True),
        ("long", 1, 1.2, 1, 1.2, True),
        ("rare", 0.09, 0.11, 0.09, 0.11, False),
    ]


def test_the_tree_leaves_out_noise(report, tmp_path):
    write_sides(tmp_path, Stored.then)
    lines = report("new.pb.gz", "--diff", "old.pb.gz", "--scale=none", "--tree").stdout.splitlines()

    assert lines[4].endswith("; ~ is within sampling noise")
    assert [" ".join(line.split()) for line in lines[5:]] == [
        "100.0% 1.31 s +0.22 s all",
        "100.0% 1.31 s +0.22 s main (srv/app.py)",
        "91.6% 1.20 s 91.6% +0.20 s long (srv/app.py)",
        "8.4% 0.11 s 8.4% ~ rare (srv/app.py)",
    ]

    # As large a change is noise where the work changes between any two ticks.
    for name, share in ("old", 0.5), ("new", 0.52):
        scattered(random.Random(1), share).write(tmp_path / f"{name}.pb.gz")
    assert report("new.pb.gz", "--diff", "old.pb.gz", "--tree").stdout.count(" ~  ") == 4


def test_an_empty_new_side_fails_the_gate(report, tmp_path):
    Stored().add(100, "parse").write(tmp_path / "old.pb.gz")
    Stored().add(500, "renamed").write(tmp_path / "new.pb.gz")
    Stored().write(tmp_path / "empty.pb.gz")

    for new in ["empty.pb.gz"], ["new.pb.gz", "--focus", "parse"]:
        result = report(*new, "--diff", "old.pb.gz", *GATE, status=1)
        assert "nothing to judge: the new side has no sample" in result.stderr


def test_groups_show_before_and_leave_out_noise(report, tmp_path):
    for name, counts in ("old", (100, 9)), ("new", (120, 11)):
        stored = Stored().then(counts[0], "f", route="/a").then(counts[1], "f", route="/b")
        stored.write(tmp_path / f"{name}.pb.gz")
    lines = report("new.pb.gz", "--diff", "old.pb.gz", "--group-by", "route").stdout.splitlines()

    assert [" ".join(line.split()) for line in lines[4:7]] == [
        "Total Before Change Route",
        "91.6% 1.20 s 1.00 s +0.20 s /a",
        "8.4% 0.11 s 0.09 s ~ /b",
    ]


@pytest.mark.parametrize(
    ("options", "before", "status"),
    [
        ("", 1.635, 0),
        ("--scale duration", 1.635, 0),
        ("--scale total", 1.31, 0),
        ("--scale none", 1.09, 0),
        ("--fail-if-grew 20", 1.09, GREW),
        ("--fail-if-grew 20.5%", 1.09, 0),
        ("--fail-if-grew 150", 1.09, 0),
        ("--fail-if-grew 0 --scale duration", 1.635, 0),
        ("--fail-if-grew 10 --focus long", 1, GREW),
        ("--fail-if-grew 10 --focus rare", 0.09, 0),
    ],
)
def test_scales_and_verdicts(report, tmp_path, options, before, status):
    write_sides(tmp_path, Stored.then)
    report("new.pb.gz", "--diff", "old.pb.gz", "-o", "a.json", *options.split(), status=status)

    assert json.loads((tmp_path / "a.json").read_text())["total_before"] == pytest.approx(before)


@pytest.mark.parametrize(
    ("options", "reason", "status"),
    [
        ("--fail-if-grew 10", "needs a base", 2),
        ("--scale none", "needs a base", 2),
        ("--diff a.folded --scale half", "duration, total or none", 2),
        ("--diff a.folded --scale duration", "needs the durations of both", 2),
        ("--diff a.folded --fail-if-grew -1", "a percentage", 2),
        ("--diff a.folded --fail-if-grew 10 --scale total", "the whole can't grow", 2),
        ("--diff a.folded --fail-if-grew 10 --focus renamed", "nothing to judge", 1),
    ],
)
def test_a_gate_that_could_never_fail_is_refused(report, tmp_path, options, reason, status):
    (tmp_path / "a.folded").write_text("f 10\n")
    assert reason in report("a.folded", *options.split(), status=status).stderr
