"""How much of a path is shown."""

import random
from collections import Counter

import pytest

from report.stored import Stored

PACKAGES = "venv/lib/python3.12/site-packages"
BILLING, SEARCH = "/srv/billing/api/views.py", "/srv/search/api/views.py"


def store(path, files):
    """The first file has one sample, the second two, and so on."""
    profile = Stored()
    for count, file in enumerate(files, 1):
        profile.add(count, ("get", file, 3), pid=count)
    return profile.write(path)


def shown(report, *arguments):
    stacks = report.stacks(*arguments, "--no-lines")
    return [text.removeprefix("get (")[:-1] for text in sorted(stacks, key=stacks.get)]


@pytest.mark.parametrize(
    "expected",
    [
        {BILLING: "api/views.py", "/srv/search/web/views.py": "web/views.py"},
        {BILLING: "billing/api/views.py", SEARCH: "search/api/views.py", "/a/b/c.py": "b/c.py"},
        {"/a/x/y/f.py": "a/x/y/f.py", "/b/x/y/f.py": "b/x/y/f.py", "/b/z/y/f.py": "z/y/f.py"},
        {"/srv/ab/y/f.py": "ab/y/f.py", "/srv/b/y/f.py": "b/y/f.py"},
        {"/é/y/f.py": "é/y/f.py", "/©/y/f.py": "©/y/f.py"},
        {"/y/f.py": "/y/f.py", "/srv/y/f.py": "srv/y/f.py"},
        {f"/{PACKAGES}/y/f.py": "site-packages/y/f.py", "/srv/y/f.py": "srv/y/f.py"},
        {f"/{PACKAGES}/x/y/f.py": "x/y/f.py", "/srv/x/y/f.py": "y/f.py"},
        {f"/srv/{name}/{PACKAGES}/six.py": f"{name}/{PACKAGES}/six.py" for name in "ab"},
        {f"/usr/lib/python3.{n}/os.py": f"python3.{n}/os.py" for n in (9, 12)},
    ],
)
def test_files_are_told_apart_by_as_little_as_does_it(report, tmp_path, expected):
    assert shown(report, store(tmp_path / "a.pb.gz", expected)) == list(expected.values())


@pytest.mark.parametrize("seed", range(3))
def test_random_paths_stay_apart_and_no_shorter_end_would_do(report, tmp_path, seed):
    dice = random.Random(seed)
    folders = (dice.choices(["a", "b", "ab", "ba"], k=dice.randint(1, 5)) for _ in range(300))
    paths = sorted({"/".join(["", *f, dice.choice(["f.py", "ff.py"])]) for f in folders})

    def ends(path):
        parts = path.split("/")
        return ["/".join(parts[-depth:]) for depth in range(2, len(parts) + 1)]

    owners = Counter(end for path in paths for end in ends(path))
    expected = [next(end for end in ends(path) if owners[end] == 1) for path in paths]
    assert shown(report, store(tmp_path / "a.pb.gz", paths)) == expected

    report("a.pb.gz", "-o", "a.folded")
    assert len(shown(report, "a.folded")) == len(paths)


def test_a_folded_copy_joins_the_files_that_it_names(report, tmp_path):
    for files in ([BILLING], [BILLING, SEARCH]):
        report(store(tmp_path / "a.pb.gz", files), "-o", "a.folded")
        twice = {text: 2 * count for text, count in report.stacks("a.pb.gz").items()}
        assert report.stacks("a.pb.gz", "a.folded", "-F", 100) == twice


@pytest.mark.parametrize(
    ("pattern", "total"),
    [
        ("billing/", 1),
        ("get (search/api/views.py:3)", 2),
        (r"^get \(search/api/views.py\)$", 2),
        ("get (api/views.py)", 3),
        (BILLING, 1),
        ("srv", 0),
    ],
)
def test_the_focus_takes_what_is_shown(report, tmp_path, pattern, total):
    path = store(tmp_path / "a.pb.gz", [BILLING, SEARCH])
    assert sum(report.stacks(path, "--focus", pattern).values()) == total


@pytest.mark.parametrize("pattern", ["billing/api/views.py", "get (billing/api/views.py)"])
def test_the_focus_takes_what_was_shown_beside_another_file(report, tmp_path, pattern):
    path = store(tmp_path / "a.pb.gz", [BILLING, SEARCH])
    assert report.stacks(path, "--pids", 1, "--focus", pattern) == {"get (api/views.py:3)": 1}
    assert report.stacks(path, "--pids", 2, "--focus", pattern) == {}


def test_longer_names_are_read_back_as_what_they_were(report):
    lines = {"get (billing/api/views.py);scan (json/_fast.so)": 1, "scan (yaml/_fast.so.1)": 2}
    text = "".join(f"{stack} {count}\n" for stack, count in lines.items()).encode()
    assert report.stacks("-", input=text) == lines
    assert report.stacks("-", "--python-only", input=text) == {
        "get (billing/api/views.py)": 1,
        "[native]": 2,
    }
