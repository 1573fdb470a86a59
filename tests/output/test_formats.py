"""The other formats, each read by a parser that is not brood's."""

import gzip
import re
from xml.etree import ElementTree

import profiles
import pytest
from profiles import Profile, python, shop

from harness import pprof
from harness.beds import TESTS
from harness.go import go_pprof

SVG = "{http://www.w3.org/2000/svg}"
VERSION_1 = TESTS / "data" / "format-1.pb.gz"


def top(path, *options):
    """Each function's own and total milliseconds."""
    text = go_pprof("-top", "-unit=ms", "-nodefraction=0", *options, path)
    rows = re.findall(r"^ *(\d+)(?:ms)? +\S+% +\S+% +(\d+)ms +\S+%  (.*)$", text, re.MULTILINE)
    return {name: (int(own), int(total)) for own, total, name in rows}


@pytest.fixture(params=["written now", "format 1"])
def stored(request, write):
    return VERSION_1 if request.param == "format 1" else write(shop(), ".pb.gz")


def test_go_reads_every_function_and_label(stored):
    assert top(stored) == {
        "<module>": (0, 9600),
        "Flask.dispatch": (0, 6000),
        "price": (5800, 5800),
        "rank": (0, 2000),
        "dgemm": (1500, 1500),
        "0x1a2b0": (500, 500),
        "save": (0, 1200),
        "write": (400, 1600),
        "vfs_write": (1200, 1200),
        "walk": (0, 2400),
        "gc_collect": (600, 600),
        "[unknown]": (0, 400),
    }
    assert top(stored, "-tagfocus=thread=worker-1")["price"] == (1000, 1000)
    assert top(stored, "-tagfocus=container=web-1")["price"] == (4000, 4000)


def test_go_reads_the_rest(stored):
    raw = go_pprof("-raw", stored)
    for expected in [
        "Comment: brood.format=1\nComment: brood.host=web-7\n",
        "Comment: brood.accounted_ns=10030000000\nComment: brood.lost.ring_full=3\n",
        "Comment: brood.interpreter=/usr/bin/python3.12\n",
        "PeriodType: cpu nanoseconds\nPeriod: 10000000\n",
        "Duration: 10s\n",
        "samples/count cpu/nanoseconds[dflt]\n",
        "container:[web-1] namespace:[shop] pod:[web] process:[gunicorn] state:[running] "
        "task:[checkout] thread:[worker-1] unit:[docker.service]\n",
        "pid:[11] tid:[12]\n",
        f"Flask.dispatch {profiles.PACKAGES}/flask/app.py:880",
        ": 0x1a2b0 M=2 0x1a2b0 ",
        "/usr/lib/libopenblas.so.0 5ca1ab1e [FN]",
        "[python]  [FN]",
        "[kernel.kallsyms]  [FN]",
        "[brood]  [FN]",
    ]:
        assert expected in raw
    assert pprof.read(stored).start_ns == shop().start_ns


def test_pprof_of_hostile_empty_and_deep_profiles(write):
    assert set(top(write(profiles.hostile(), ".pb.gz"))) == set(profiles.HOSTILE.values())
    assert "Samples:\nsamples/count" in go_pprof("-raw", write(Profile(), ".pb.gz"))

    path = write(profiles.deep(10_000), ".pb.gz")
    assert len(gzip.decompress(path.read_bytes())) > path.stat().st_size > 16384
    assert pprof.read(path).samples[0].names == tuple(f"level_{n}" for n in range(10_000))


@pytest.mark.parametrize(
    ("groups", "web", "batch"),
    [
        ("none", "", ""),
        ("container,pid", "web-1;gunicorn (11);", "[host];batch.py (20);"),
        ("thread,unit", "worker-1 (12);docker.service;", "batch.py (20);[no unit];"),
        ("state,task,process", "running;checkout;gunicorn;", "io-wait;batch.py;"),
    ],
)
def test_folded_groups(write, groups, web, batch):
    lines = write(shop(), ".folded", groups).read_text().splitlines()
    callers = "<module> (shop/app.py:90);Flask.dispatch (flask/app.py:880)"
    assert f"{web}{callers};price (shop/app.py:42) 100" in lines
    assert f"{batch}[unknown];write (libc.so.6) 40" in lines
    assert lines == sorted(lines)


def svg_boxes(path):
    groups = ElementTree.parse(path).iter(f"{SVG}g")
    return {group.findtext(f"{SVG}title"): group.find(f"{SVG}rect").attrib for group in groups}


def test_svg_boxes_lie_where_their_time_says(write):
    path = write(shop(), ".svg")
    boxes = svg_boxes(path)
    root, box = boxes["all: 100.0%, 10.00 s"], boxes["dgemm (libopenblas.so.0): 15.0%, 1.50 s"]
    width = float(root["width"])
    assert (float(box["x"]) - float(root["x"])) / width == pytest.approx(0.30, abs=0.002)
    assert float(box["width"]) / width == pytest.approx(0.15, abs=0.002)
    assert int(box["y"]) - int(root["y"]) == 5 * (int(root["height"]) + 1)
    assert "(99.7%)" in path.read_text()
    assert "<script" not in path.read_text()


def test_svg_is_well_formed_whatever_the_profile(write):
    profile = profiles.hostile().add(1, python("\uffff" + "计" * 500, file=""))
    names = {title.rpartition(": ")[0] for title in svg_boxes(write(profile, ".svg"))}
    assert names >= {*profiles.HOSTILE.values(), "\ufffd" + "计" * 500}
    assert len(svg_boxes(write(profiles.deep(2500), ".svg"))) == 2501
    assert list(svg_boxes(write(Profile(), ".svg"))) == ["all: 0.0%, 0.00 s"]


@pytest.mark.parametrize("ending", [".txt", ".folded"])
def test_text_holds_no_terminal_codes(write, ending):
    text = write(profiles.hostile(), ending).read_bytes().decode()
    assert text.replace("\n", "").isprintable()
    assert all(name in text for name in profiles.HOSTILE.values())


def test_text_of_a_deep_stack_stays_narrow(write):
    lines = write(profiles.deep(2500), ".txt").read_text().splitlines()
    assert lines[-1].endswith(" 2500: level_2499 (shop/app.py:1)")
    assert max(map(len, lines)) < 200


@pytest.mark.parametrize(
    ("ending", "pattern"),
    [
        (".folded", "(?m)^{} {count}$"),
        (".txt", r"(?s){seconds} s  {}\n.*Calls of.*{seconds} s +\S+% +{}\n"),
        (".svg", r"<title>{}: \S+ {seconds} s</title>"),
    ],
)
def test_files_of_one_name_stay_apart(write, ending, pattern):
    text = write(profiles.namesakes(), ending).read_text()
    for name, count in (dict.fromkeys(profiles.NAMESAKES, 100) | {"crc (libz.so)": 200}).items():
        name = re.escape(name)
        assert re.search(
            pattern.format(name, name, count=count, seconds=f"{count / 100:.2f}"), text
        )
