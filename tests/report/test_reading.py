"""What `brood report` reads, and what it refuses."""

import bz2
import gzip
import lzma

import pytest

from harness import pprof
from harness.beds import TESTS
from harness.go import go_run
from harness.retake import statistical
from report.stored import Stored, message, packed, varint

VERSION_1 = TESTS / "data" / "format-1.pb.gz"
FOLDED = "app;main (app.py:3);größe🔥 (app.py:9) 12\napp;main (app.py:4) 5\n"
STACKS = {"app;main (app.py:3);größe🔥 (app.py:9)": 12, "app;main (app.py:4)": 5}

GO_PROGRAM = """package main
import ("os"; "runtime/pprof"; "time")
var sum int
func inlined(n int) { for i := 0; i < n; i++ { sum += i * i } }
//go:noinline
func work() { for end := time.Now().Add(300e6); time.Now().Before(end); { inlined(1e6) } }
func main() { pprof.StartCPUProfile(os.Stdout); work(); pprof.StopCPUProfile() }
"""


def test_format_1_opens_whole(report, tmp_path):
    report(VERSION_1, "--interpreter-frames", "-o", "again.pb.gz")
    assert pprof.read(tmp_path / "again.pb.gz") == pprof.read(VERSION_1)
    assert "gc_collect" in "".join(report.stacks(VERSION_1, "--interpreter-frames"))
    assert "gc_collect" not in "".join(report.stacks(VERSION_1))
    assert sum(report.stacks(VERSION_1).values()) == 1000


def test_a_later_format_is_refused(report, tmp_path):
    Stored(comments={"format": 2}).add(1, "f").write(tmp_path / "new.pb.gz")
    assert "new.pb.gz: it is in format 2, and this brood reads format 1" in report.error(
        "new.pb.gz"
    )


def test_unknown_losses_are_kept(report, tmp_path):
    Stored(comments={"lost.cosmic_ray": 3, "lost.ring_full": 1}).write(tmp_path / "a.pb.gz")
    Stored(comments={f"lost.r{n}": 1 for n in range(40)}).write(tmp_path / "many.pb.gz")
    assert (
        "6 for a reason that a later brood calls cosmic_ray" in report("a.pb.gz", "a.pb.gz").stdout
    )
    report("a.pb.gz", "many.pb.gz", "-o", "sum.pb.gz")
    losses = pprof.read(tmp_path / "sum.pb.gz").losses
    assert (losses["cosmic_ray"], losses["ring_full"], losses.total()) == (3, 1, 44)


def test_a_profile_from_go(report, tmp_path):
    data = go_run(GO_PROGRAM, tmp_path)
    samples = pprof.Message(gzip.decompress(data)).messages(2)

    stacks = report.stacks("-", input=data)
    assert stacks == report.stacks("-", input=gzip.decompress(data))
    assert sum(stacks.values()) == sum(next(sample.numbers(2)) for sample in samples) > 0
    with statistical:
        assert "main.work (main);main.inlined (main)" in max(stacks, key=stacks.get)


def foreign(types, values, **fields):
    """Ids that don't count from 1, a location without a name, and one without a mapping."""
    strings = (
        "",
        "samples",
        "count",
        "cpu",
        "microseconds",
        "space",
        "bytes",
        "f",
        "a.py",
        "/l/x.so",
    )
    number = strings.index
    return message(
        f1=[message(f1=number(type), f2=number(unit)) for type, unit in types],
        f2=message(f1=[900, 70], f2=packed(values)),
        f3=message(f1=5, f2=0x7000, f4=0x100, f5=number("/l/x.so")),
        f4=[message(f1=900, f2=5, f3=0x7020), message(f1=70, f4=message(f1=2**63, f2=4))],
        f5=message(f1=2**63, f2=number("f"), f4=number("a.py")),
        f6=[text.encode() for text in strings],
        **fields,
    )


@pytest.mark.parametrize(
    ("data", "count", "total"),
    [
        (foreign([("samples", "count")], [30], f11=message(f1=3, f2=4), f12=10_000), 30, "0.30 s"),
        (
            foreign([("cpu", "microseconds")], [10**6], f11=message(f1=3, f2=4), f12=5000),
            200,
            "1.00 s",
        ),
        (foreign([("space", "bytes"), ("cpu", "microseconds")], [64, 9], f14=5), 64, "64 space"),
    ],
    ids=["counts", "microseconds", "default type"],
)
def test_other_tools_pprof(report, data, count, total):
    assert report.stacks("-", input=data) == {"f (a.py:4);0x120 (x.so)": count}
    assert f"Coverage: {total} in the profile" in report("-", input=data).stdout


def with_fields(*parts):
    """A profile of counts. Location 1 is `a`, and 2 is `c` inlined into `b`."""
    return message(
        f1=message(f1=1, f2=2),
        f4=[message(f1=1, f4=message(f1=1)), message(f1=2, f4=[message(f1=3), message(f1=2)])],
        f5=[message(f1=id, f2=id + 2) for id in (1, 2, 3)],
        f6=[b"", b"samples", b"count", b"a", b"b", b"c"],
    ) + b"".join(parts)


def test_protobuf_may_be_written_in_any_of_its_ways(report):
    unknown = message(f99=[7, b"\xff"]) + varint(99 << 3 | 1) + bytes(8)
    unknown += varint(99 << 3 | 5) + bytes(4)
    label, value = message(f3=message(f1=3, f2=4) + unknown), message(f2=1)
    samples = [
        message(f1=packed([2, 1]), f2=packed([1])) + label,
        message(f1=[2, 1]) + value + label,
        label + message(f1=packed([2])) + unknown + value + message(f1=b"") + message(f1=1),
        message(f1=b"\x82\x80\x80\x00\x81\x00") + label + value,  # with leading zeros
        label + message(f1=[3, 1]) + value,
    ]
    location = message(f4=message(f1=3)) + unknown + message(f4=message(f1=2), f1=3)
    between = message(f7=0, f8=0, f6=b"unused") + unknown
    data = with_fields(*(message(f2=sample) + between for sample in samples), message(f4=location))
    assert report.stacks("-", "--group-by", "a", input=data) == {"b;a;b;c": 5}


@pytest.mark.parametrize(
    "fault",
    [
        message(f2=3),
        message(f2=message(f1=b"\x81", f2=1)),
        message(f2=message(f1=1, f2=b"\x81")),
        message(f2=message(f1=1, f2=1, f3=b"\x08")),
        message(f2=message(f1=1, f2=1, f3=message(f1=b""))),
        message(f2=message(f1=1, f2=1) + b"\x1a\x02\x08"),
        message(f2=message(f1=b"\x81", f2=0)),
        message(f2=message(f1=1, f2=0, f3=b"\x08")),
        message(f2=message(f1=1, f2=b"\x85" + b"\x80" * 8 + b"\x02")),
        message(f4=message(f1=3, f4=b"\x08\x80")),
        message(f5=message(f1=b"\x04")),
        b"\x48" + b"\x80" * 10 + b"\x01",
        b"\x32" + varint(-1),
        b"\x00\x00",
        varint(99 << 3 | 3),
    ],
    ids=bytes.hex,
)
def test_broken_protobuf_is_refused_at_any_depth(report, fault):
    data = with_fields(fault, message(f2=message(f1=1, f2=1)))
    assert "cut short or corrupt, or neither" in report.error("-", input=data)


@pytest.mark.parametrize(
    ("entries", "more"),
    [
        ("mappings", message(f3=[message(f1=7), message(f1=7)])),
        ("locations", message(f4=message(f1=1, f4=message(f1=2)))),
        ("functions", message(f5=message(f1=1, f2=4))),
    ],
)
def test_an_id_that_is_used_twice_is_refused(report, entries, more):
    data = with_fields(more, message(f2=message(f1=1, f2=1)))
    assert f"two {entries} have the same id" in report.error("-", input=data)


@pytest.mark.parametrize(
    "data",
    [
        FOLDED.replace("\n", "\r\n").encode(),
        FOLDED.replace("\n", "\r").encode(),
        FOLDED.encode("utf-8-sig"),
        FOLDED.replace("\n", "\r\n").encode("utf-16"),
        FOLDED.encode("utf-16-be"),
        ("\n\n" + FOLDED.replace("\n", " \n\t\n")).encode(),
        ('# {"frequency": 11}\n# samples 17\n' + FOLDED).encode(),
        FOLDED.rstrip().replace(") ", ")\t").encode(),
        gzip.compress(FOLDED.encode()),
    ],
    ids=["CRLF", "CR", "BOM", "UTF-16", "UTF-16 BE", "blank", "header", "tabs, no end", "gzip"],
)
def test_folded_as_people_save_it(report, data):
    assert report.stacks("-", input=data) == STACKS


def test_other_tools_folded_frames(report):
    lines = (
        b'process 7:"a.py";thread (0x7F);<module> (a.py:3);dot (blas.c:12);0x7f (libc.so.6) 1\n'
        b" 2\n"
        b";python;get (/v/site-packages/requests/api.py:7 [r==2.3])_[p];send_[pn];tcp_[k] 3\n"
        b"nginx;[unknown];std::map<int, int>::at(int const&);operator() 4\n"
        b"#hash;<module> (gunicorn:8) 5\n"
    )
    assert report.stacks("-", input=lines) == {
        'process 7:"a.py";thread (0x7F);<module> (a.py:3);dot (blas.c);0x7f (libc.so.6)': 1,
        "[native]": 2,
        "python;get (requests/api.py:7);send;tcp_[k]": 3,
        "nginx;[unknown];std::map<int, int>::at(int const&);operator()": 4,
        "#hash;<module> (gunicorn:8)": 5,
    }
    assert report.stacks("-", "--python-only", "--no-lines", input=lines) == {
        "<module> (a.py)": 1,
        "get (requests/api.py)": 3,
        "<module> (gunicorn)": 5,
        "[native]": 6,
    }


def test_own_folded_output_reads_back_the_same(report, tmp_path):
    query = ("get", "/v/site-packages/django/db/models/query.py", 7)
    Stored().add(1, query).write(tmp_path / "a.pb.gz")
    report(VERSION_1, "a.pb.gz", "--group-by", "container,pid", "-o", "a.folded")
    assert report("a.folded", "-o", "-").stdout == (tmp_path / "a.folded").read_text()
    assert sum(report.stacks("a.folded").values()) == 1001


WHOLE = VERSION_1.read_bytes()
BAD = {
    "cut short": WHOLE[:-9],
    "corrupt": WHOLE[:-8] + bytes(4) + WHOLE[-4:],
    "cut short or corrupt": gzip.decompress(WHOLE)[:-40],
    "empty": b"",
    "packed with xz": lzma.compress(b"f 1\n"),
    "packed with bzip2": bz2.compress(b"f 1\n"),
    "neither pprof nor folded": b"\x7fELF\2\1\1" + bytes(64),
    "line 2: '(app.p' is no count": b"main 3\r\nmain;f (app.p",
    "line 1: '-3' is no count": b"main -3\n",
    "values below zero": foreign([("cpu", "microseconds")], [-1]),
    "more than 2^63": b"a 900000000000\nb 900000000000\n",
    "deeper than the limit of 65536": b"f;" * 65536 + b"g 1\n",
    "longer than the limit of 65536": b"f" * 65537 + b" 1\n",
}


@pytest.mark.parametrize("reason", BAD)
def test_a_bad_file_is_an_error_by_name_and_a_warning_in_a_folder(report, tmp_path, reason):
    Stored().add(7, "f").write(tmp_path / "d" / "good.pb.gz")
    (tmp_path / "d" / "bad.pb.gz").write_bytes(BAD[reason])

    error = report.error("d/good.pb.gz", "d/bad.pb.gz")
    assert error.startswith("brood: error: cannot read d/bad.pb.gz: ")
    assert reason in error
    result = report("d", "-o", "-")
    assert result.stdout == "f (srv/app.py:1) 7\n"
    assert result.stderr == error.replace("error: cannot read", "warning: skipped")
    assert "1 stored profile that could not be joined" in report("d").stdout


def test_a_link_to_nothing_in_a_folder_is_counted(report, tmp_path):
    Stored().add(7, "f").write(tmp_path / "d" / "good.pb.gz")
    (tmp_path / "d" / "gone.pb.gz").symlink_to("nothing")
    assert "1 stored profile that could not be joined" in report("d").stdout


def test_native_lines_of_py_spy_are_one_function(report):
    lines = b"dot (blas.c:10) 1\ndot (blas.c:11) 2\n"
    assert report.stacks("-", "--no-lines", input=lines) == {"dot (blas.c)": 3}


def test_the_limits_of_what_a_few_bytes_can_stand_for(report):
    empty_samples = gzip.compress(with_fields()) + gzip.compress(message(f2=b"") * 2**20) * 33
    assert "more than 2048 MiB to decode" in report.error("-", input=empty_samples)

    def inlining(depth, samples):
        location = message(f4=message(f1=3) + message(f4=message(f1=1)) * depth)
        return with_fields(location, message(f2=message(f1=3, f2=1)) * samples)

    assert report.stacks("-", input=inlining(65536, 8192)) == {";".join("a" * 65536): 8192}
    assert "more than 536870912 frames" in report.error("-", input=inlining(65536, 8193))
    assert "deeper than the limit" in report.error("-", input=inlining(65537, 1))


def test_a_file_may_be_packed_to_a_thousandth(report):
    data = gzip.compress(b"f 1\n") + gzip.compress(b"g 1\n" * 2**18) + gzip.compress(b"h 1\n")
    assert report.stacks("-", input=data) == {"f": 1, "g": 2**18, "h": 1}


def test_the_limits_of_size_and_depth(report, tmp_path):
    (tmp_path / "bomb.pb.gz").write_bytes(gzip.compress(bytes(2**20)) * 513)
    with open(tmp_path / "huge.folded", "wb") as huge:
        huge.truncate(2**40)
    for name in ("bomb.pb.gz", "huge.folded"):
        assert "more than 512 MiB" in report.error(name)

    Stored().add(1, *["f"] * 65537).write(tmp_path / "deep.pb.gz")
    assert "deeper than the limit of 65536" in report.error("deep.pb.gz")
    deepest = "f;" * 65535 + "g"
    assert report.stacks("-", input=f"{deepest} 1".encode()) == {deepest: 1}
