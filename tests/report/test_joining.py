"""Joining, choosing and showing. Every figure follows from the counts that the test stores."""

import os
import random
import time
from collections import Counter

import pytest

from harness import pprof
from harness.beds import TESTS
from report.stored import START, Stored

SHOP = TESTS / "data" / "format-1.pb.gz"


def names(stacks):
    return {stack.split(" ")[0] for stack in stacks}


def write_minutes(folder, start, count):
    """As the daemon leaves them. The function of each is named after its number."""
    for minute in range(count):
        begin = start + 60 * minute
        name = time.strftime("brood-%Y%m%dT%H%M%SZ.pb.gz", time.gmtime(begin))
        path = Stored(begin + 0.004).add(1, f"m{minute}").write(folder / name)
        os.utime(path, (begin + 60.2, begin + 60.2))
    (folder / "latest.pb.gz").symlink_to(name)


def test_joining_is_exact(report, tmp_path):
    dice, truth = random.Random(1), Counter()
    for number in range(40):
        comments = {"host": f"h{number % 3}", "lost.ring_full": 2}
        profile = Stored(START + number, hz=dice.choice([19, 99, 1000]), comments=comments)
        for _ in range(50):
            stack, pid, count = dice.choices("abcd", k=3), dice.randint(1, 3), dice.randint(1, 9)
            profile.add(count, *stack, pid=pid)
            truth[(*stack, pid)] += count * round(1e9 / profile.hz)
        profile.write(tmp_path / f"host{number % 3}" / f"{number}.pb.gz")

    report("host2", "host0", "host1", "-o", "sum.pb.gz")
    joined = pprof.read(tmp_path / "sum.pb.gz")
    assert {(*s.names, s.labels["pid"]): round(s.seconds * 1e9) for s in joined.samples} == truth
    assert (joined.start_ns, joined.duration_ns) == (START * 10**9, 2400 * 10**9)
    assert (joined.comments["brood.host"], joined.losses) == ("3 hosts", {"ring_full": 80})


def test_rates_are_weighed_by_time_and_scaled_to_the_highest(report, tmp_path):
    slow = Stored(hz=19)
    for number in range(190):
        slow.add(1, f"rare{number}")
    slow.write(tmp_path / "slow.pb.gz")
    (tmp_path / "fast.folded").write_text("fast 990\n")

    stacks = report.stacks("slow.pb.gz", "fast.folded")
    assert (stacks.pop("fast"), sum(stacks.values()), set(stacks.values())) == (990, 990, {5, 6})
    assert " 50.0% 10.00 s  fast\n" in report("slow.pb.gz", "fast.folded").stdout
    assert " 90.0%  90.00 s  fast\n" in report("slow.pb.gz", "fast.folded", "-F", 11).stdout


def test_cpu_and_wall_time_are_refused_together(report, tmp_path):
    Stored(type="wall").add(1, "f").write(tmp_path / "wall.pb.gz")
    assert "measures CPU time and wall.pb.gz measures wall time" in report.error(SHOP, "wall.pb.gz")
    assert "cannot compare CPU time with wall time" in report.error(SHOP, "--diff", "wall.pb.gz")


def test_each_profile_of_a_folder_counts_once(report, tmp_path):
    folder = tmp_path / "d"
    write_minutes(folder, START, 3)
    once = report.stacks("d")
    assert list(once.values()) == [1, 1, 1]
    assert report.stacks(*folder.iterdir()) == report.stacks("d", "d/", "d/latest.pb.gz") == once

    (folder / "brood-20261225T051000Z.folded").write_text("m0 1\n")
    (folder / ".brood-tmp-1.pb.gz").write_text("half")
    (folder / "brood-20261225T051000Z.html").write_text("<html>")
    assert (report.stacks("d"), report("d").stderr) == (once, "")

    (folder / "brood-20261225T051000Z.pb.gz").rename(folder / "brood-20261225T051000Z.pprof")
    assert report.stacks("d") == once


@pytest.mark.parametrize(
    ("options", "minutes"),
    [
        ("--since 2026-12-25T05:12:00Z --until 2026-12-25T05:14:00Z", [2, 3]),
        ("--since 2026-12-25T06:14", [4, 5]),
        ("--until 20261225T051100Z", [0]),
        ("--since 2026-12-25T00:13:10.5-05:00 --until 2026-12-25T05:13:20+0000", [3]),
        (f"--since 2026-12-25 --until @{START + 100}", [0, 1]),
    ],
)
def test_dates(report, tmp_path, options, minutes):
    write_minutes(tmp_path / "d", START, 6)
    assert names(report.stacks("d", *options.split(), zone="CET-1")) == {f"m{n}" for n in minutes}


def test_times_before_now(report, tmp_path):
    now = int(time.time())
    for hours in (1, 3, 23, 25):
        Stored(now - 3600 * hours).add(1, f"h{hours}").write(tmp_path / "d" / f"{hours}.pb.gz")

    def clock(hours):
        return time.strftime("%H:%M", time.gmtime(now - 3600 * hours))

    assert names(report.stacks("d", "--since", "2h")) == {"h1"}
    assert names(report.stacks("d", "--since", "1d", "--until", "120m")) == {"h3", "h23"}
    assert names(report.stacks("d", "--since", clock(23.5), "--until", clock(2))) == {"h3", "h23"}
    assert "found no profile from " in report.error("d", "--since", "10m")
    assert "doesn't say when" in report.error("-", "--since", "1h", input=b"f 1")


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("--pids 20", 400),
        ("--containers web-[0-9]+", 600),
        ("--containers shop/web/web-1 -p 20", 1000),
        ("--units docker", 600),
        ("--focus walk", 240),
        ("--focus ^(rank|save)$", 320),
        ("--focus app.py:42 --focus [unknown]", 140),
        ("--focus dgemm --python-only", 150),
        ("--focus price --pids 11", 400),
    ],
)
def test_filters(report, options, count):
    assert sum(report.stacks(SHOP, *options.split()).values()) == count
    assert ("accounted" in report(SHOP, *options.split()).stdout) == (count == 1000)


def test_an_empty_selection_says_so(report):
    assert "no sample matches the selection" in report(SHOP, "--pids", 99).stderr
    assert "matches --focus" in report(SHOP, "--focus", "nothing(").stderr


def test_frame_flags(report):
    options = "--focus", "rank", "--no-lines", "--hide-library", "libopen*", "--group-by", "pid"
    assert report.stacks(SHOP, *options) == {
        "gunicorn (11);<module> (shop/app.py);Flask.dispatch (flask/app.py);rank (shop/app.py)": 200
    }


def test_the_top_list_and_the_tree(report, tmp_path):
    top, tree = report(SHOP).stdout, report(SHOP, "--tree").stdout
    assert "   6.0%  0.60 s    24.0%  2.40 s  walk (shop/app.py)\n" in top
    assert "  30.0%  3.00 s   30.0%          price (shop/app.py:41)\n" in tree
    assert "Calls of" not in top
    assert "Function" not in tree
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("-o a.trace.json", "needs the time of each sample"),
        ("-o a.speedscope.json", "needs the time of each sample"),
        ("--format trace", "needs the time of each sample"),
        ("--format speedscope", "needs the time of each sample"),
        ("--since 2026-02-30", "ISO 8601"),
        ("--since 25:00", "ISO 8601"),
        ("--since 01/02/2026", "ISO 8601"),
        ("--since 1h --until 2h", "--until must be later"),
        ("--diff-ago 1d", "needs --since"),
        ("--diff-until 1h -o a.pb.gz", "cannot hold a comparison"),
        ("--tree -o a.svg", "--tree is for text"),
        ("--cgroups=/batch", "Select with --pids, --containers or --units"),
        ("--pids 20 --children", "--children applies only while sampling"),
        ("--mode wall", "has no option --mode"),
    ],
)
def test_wrong_usage(report, options, reason):
    assert reason in report.error(SHOP, *options.split(), status=2)


def test_missing_inputs(report, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "needs an INPUT" in report.error(status=2)
    assert "cannot read gone: No such file" in report.error("gone")
    assert "empty holds no profiles" in report.error("empty")
