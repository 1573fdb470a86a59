"""Which files of a folder are read, and what is said of the others."""

import gzip
import lzma
import os
import time

import pytest

from harness import pprof
from report.stored import START, Stored

MINUTES = [f"brood-20261225T05{minute}00Z" for minute in (10, 11, 12)]
NOT_JOINED = "1 stored profile that could not be joined"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "d").mkdir()
    return tmp_path / "d"


def write_minutes(folder, damaged, **options):
    """As a daemon with --formats folded leaves them, each with a second's samples."""
    for minute, stem in enumerate(MINUTES):
        profile = Stored(START + 60 * minute, hz=20, **options).add(20, f"m{minute}", pid=7)
        path = profile.write(folder / f"{stem}.pb.gz")
        (folder / f"{stem}.folded").write_text(f"m{minute} (srv/app.py:1) 20\n")
        if minute == damaged:
            path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize(
    "name",
    ["B.FOLDED", "c.folded.gz", "C.Col.GZ", "e.collapsed", "D.PB.GZ", "d.pb", "d.pprof.gz"],
)
def test_a_name_in_any_case_packed_or_not(report, folder, name):
    is_pprof = name[0] in "dD"
    data = Stored().add(3, "f").encode() if is_pprof else b"f (srv/app.py:1) 3\n"
    (folder / name).write_bytes(gzip.compress(data) if name.lower().endswith("gz") else data)

    result = report("d", "-o", "-")

    assert (result.stdout, result.stderr) == ("f (srv/app.py:1) 3\n", "")


def test_an_output_is_named_in_any_case_too(report, tmp_path):
    report("-", "-o", "A.FOLDED", input=b"f 3")
    assert (tmp_path / "A.FOLDED").read_text() == "f 3\n"


def test_another_packing_is_refused_and_counted(report, folder):
    (folder / "a.folded").write_text("f 1\n")
    (folder / "b.folded.xz").write_bytes(lzma.compress(b"g 1\n"))

    result = report("d")

    assert "warning: skipped d/b.folded.xz: it is packed with xz" in result.stderr
    assert NOT_JOINED in result.stdout


def test_copies_count_once_and_are_named(report, folder):
    Stored().add(3, "f").write(folder / "a.PB.GZ")
    Stored().add(3, "f").write(folder / "latest.pb.gz")
    (folder / "a.folded.gz").write_bytes(gzip.compress(b"f 3\n"))
    (folder / "b.folded").write_text("g 5\n")
    (folder / "b.folded.gz").write_bytes(gzip.compress(b"g 5\n"))

    result = report("d", "-o", "-")

    assert result.stdout == "f (srv/app.py:1) 3\ng 5\n"
    assert result.stderr == (
        "brood: in d, skipped 3 files named as copies of another: "
        "a.folded.gz, b.folded.gz, latest.pb.gz\n"
    )


def test_the_usual_packing_is_read_and_a_name_in_another_case_is_no_copy(report, folder):
    Stored().add(3, "f").write(folder / "a.pb.gz")
    (folder / "a.pb").write_bytes(Stored().add(1, "f").encode())
    (folder / "b.folded").write_text("g 5\n")
    (folder / "b.FOLDED").write_text("g 2\n")

    assert report.stacks("d") == {"f (srv/app.py:1)": 3, "g": 7}


def test_a_pprof_file_that_is_empty_once_unpacked_hides_no_twin(report, folder):
    (folder / "a.pb.gz").write_bytes(gzip.compress(b""))
    (folder / "a.folded").write_text("f 3\n")
    (folder / "b.folded.gz").write_bytes(gzip.compress(b""))

    result = report("d", "-o", "-")

    assert result.stdout == "f 3\n"
    assert "skipped d/a.pb.gz: it is empty" in result.stderr
    assert "b.folded" not in result.stderr


def test_what_is_no_profile_is_named(report, folder):
    (folder / "a.folded").write_text("f 1\n")
    (folder / "host2").mkdir()
    os.mkfifo(folder / "pipe.pb.gz")
    for number in range(4):
        (folder / f"stacks{number}.txt").write_text("g 1\n")
    names = "host2, stacks0.txt, stacks1.txt, stacks2.txt, stacks3.txt"

    result = report("d", "-o", "-")

    assert result.stdout == "f 1\n"
    assert "skipped 6 entries" in result.stderr
    assert f": {names} and more" in result.stderr
    assert f": {names}, pipe.pb.gz\n" in report("d", "--verbose").stderr


@pytest.mark.parametrize("damaged", range(3))
@pytest.mark.parametrize("type", ["cpu", "wall"])
def test_a_folded_twin_stands_in_at_the_rate_of_its_neighbours(report, folder, damaged, type):
    write_minutes(folder, damaged, type=type)

    said = report("d", "-o", "sum.pb.gz").stderr

    joined, stem = pprof.read(folder.parent / "sum.pb.gz"), MINUTES[damaged]
    assert {s.names[0]: s.seconds for s in joined.samples} == {"m0": 1, "m1": 1, "m2": 1}
    assert (joined.start_ns, joined.duration_ns) == (START * 10**9, 180 * 10**9)
    assert not joined.losses
    assert f"warning: skipped d/{stem}.pb.gz: it is cut short" in said
    assert f"read d/{stem}.folded in place of {stem}.pb.gz, at 20 Hz" in said


def test_a_twin_has_the_time_of_its_name(report, folder):
    write_minutes(folder, damaged=1)
    second = "--since", f"@{START + 60}", "--until", f"@{START + 120}"

    assert report.stacks("d", *second) == {"m1 (srv/app.py:1)": 20}
    assert report.stacks("d", "--until", f"@{START + 60}") == {"m0 (srv/app.py:1)": 20}


def test_a_twin_without_neighbours_is_read_like_any_folded_file(report, folder):
    (folder / "a.pb.gz").write_bytes(b"\x1f\x8b")
    (folder / "a.folded").write_text("f 99\n")

    assert "Coverage: 1.00 s in the profile" in report("d").stdout
    assert "at 11 Hz" in report("d", "-F", 11).stderr


def test_a_twin_that_cannot_stand_in_leaves_the_loss_counted(report, folder):
    write_minutes(folder, damaged=1)
    assert NOT_JOINED in report("d", "--pids", 7).stdout

    for contents in "", "m1 (srv/ap":
        (folder / f"{MINUTES[1]}.folded").write_text(contents)
        assert NOT_JOINED in report("d").stdout


def write_copied(folder, start, profile):
    """Copying has given the file the present time."""
    path = folder / time.strftime("brood-%Y%m%dT%H%M%SZ.pb.gz", time.gmtime(start))
    os.utime(profile.write(path), (START + 10**6, START + 10**6))
    return path


def test_in_a_copy_the_names_say_which_files_to_read(report, folder):
    for minute in range(100):
        start = START + 60 * minute
        path = write_copied(folder, start, Stored(start).add(1, f"m{minute}"))
        if not 85 <= minute <= 95:
            path.write_bytes(b"cut")  # which gives a warning if it is read

    result = report("d", f"--since=@{START + 60 * 90 + 20}", f"--until=@{START + 60 * 92}", "-o-")

    assert result.stdout == "m90 (srv/app.py:1) 1\nm91 (srv/app.py:1) 1\n"
    assert result.stderr == ""


def test_in_a_copy_profiles_may_overlap(report, folder):
    for start in range(START + 3000, START + 3300, 10):  # six hosts
        write_copied(folder, start, Stored(start).add(1, "minute"))
    hour = Stored(START, seconds=3600)
    for line in range(1, 21):
        hour.add(1, ("hour", "/srv/app.py", line))
    write_copied(folder, START, hour)

    stacks = report.stacks(
        "d", f"--since=@{START + 3205}", f"--until=@{START + 3305}", "--no-lines"
    )

    assert stacks == {"minute (srv/app.py)": 10, "hour (srv/app.py)": 20}
