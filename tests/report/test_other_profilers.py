"""Folded stacks in each profiler's own spelling."""

import re
import subprocess

import pytest

from harness import beds, interpreters, pprof
from harness.retake import statistical
from report.stored import Stored

WORKLOAD = beds.TESTS / "report/workloads/busy_then_asleep.py"
HEAVY, LIGHT = "P7;T0:8;/srv/app.py:main:4;/srv/app.py:heavy:2", "P7;T1:9;/srv/app.py:light:3"


def austin(mode, *lines, interval=10_000):
    header = f"# austin: 3.7.0\n# interval: {interval}\n# mode: {mode}\n"
    return "\n".join([header, *lines, "", "# duration: 1000000", ""])


@pytest.fixture
def read(report, tmp_path):
    """Converts a text to pprof, and returns that as the tests' own reader sees it."""

    def read(text, *options, warning=None):
        result = report("-", *options, "-o", "out.pb.gz", input=text.encode())
        assert warning in result.stderr if warning else "warning" not in result.stderr
        return pprof.read(tmp_path / "out.pb.gz")

    return read


def frames_of(profile):
    [sample] = profile.samples
    return [(f.kind, f.name, f.file or f.library, f.line) for f in sample.frames]


@pytest.mark.parametrize("mode", ["wall", "cpu"])
def test_austins_header_says_what_is_counted(read, mode):
    profile = read(austin(mode, f"{HEAVY} 745000", f"{LIGHT} 250000", f"{HEAVY} 5000"), "-F", 7)

    assert profile.sample_types[-1] == (mode, "nanoseconds")
    assert (profile.period, profile.duration_ns) == (10**7, 10**9)
    assert [(s.names, s.count, s.seconds, s.labels) for s in profile.samples] == [
        (("main", "heavy"), 75, 0.75, {"pid": 7, "tid": 8}),
        (("light",), 25, 0.25, {"pid": 7, "tid": 9}),
    ]


def test_austins_late_samples_favour_no_thread(read):
    profile = read(austin("wall", *[f"{HEAVY} 15000", f"{LIGHT} 15000"] * 100))

    assert [sample.count for sample in profile.samples] == [150, 150]


def test_austins_full_mode_is_wall_time_with_a_state(read):
    profile = read(austin("full", f"{HEAVY} 750000,0,4096", f"{HEAVY} 250000,1,-4096"))

    assert profile.sample_types[-1] == ("wall", "nanoseconds")
    assert {s.labels["state"]: s.seconds for s in profile.samples} == {
        "running": 0.75,
        "idle": 0.25,
    }


def test_austins_memory_mode_is_bytes(report):
    text = austin("memory", f"{HEAVY} 8192", f"{LIGHT} -4096", f"{HEAVY} 4096").encode()
    result = report("-", input=text)

    assert "Coverage: 12288 allocated-bytes in the profile" in result.stdout
    assert "memory that was freed is left out" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "P7;T0:8;app.py:f:2 500000",
        "P7;T8;app.py:f;L2 500000",
        "P7;T7f12ab;f (app.py);L2 500000",
        "P7;T7f12ab;f (app.py:2) 500000 12 -4",
        "Process 7;Thread 7f12ab000740;f (app.py);L2 500000",
        "Thread 7f12ab000740;f (app.py:2) 500000",
    ],
)
def test_austin_without_a_header(read, line):
    wall, cpu = read(line, warning="microseconds of wall time"), read(line, "--folded-mode=CPU")

    assert (wall.sample_types[-1][0], cpu.sample_types[-1][0]) == ("wall", "cpu")
    assert wall.seconds == cpu.seconds == 0.5
    assert frames_of(wall) == [("python", "f", "app.py", 2)]


def test_austins_runs_add_up_in_one_file(read):
    profile = read(
        austin("wall", f"{HEAVY} 750000") + austin("wall", "P7;T0:8 250000", interval=1000)
    )

    assert (profile.seconds, profile.count, profile.duration_ns) == (1, 1000, 2 * 10**9)


def test_austins_compressed_counts_are_pointed_out(read):
    assert read(austin("wall", f"{HEAVY} 100"), warning="leave out --counts").seconds == 0.0001


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (austin("heat", f"{HEAVY} 1"), "line 3: Austin's mode 'heat' is none of"),
        (austin("cpu", f"{HEAVY} 1") + austin("wall"), "line 10: a run in another mode"),
        (f"{HEAVY} 1\n" + austin("memory"), "line 4: a run in another mode"),
        (austin("wall", f"{HEAVY} -5"), "'-5' is no number of microseconds"),
        (austin("wall", f"{HEAVY} 1,234,567"), "'1,234,567' is no number of microseconds"),
        (austin("full", f"{HEAVY} 100,1"), "'100,1' is no number"),
        (austin("wall", HEAVY), "line 5: it lacks the time"),
        (austin("memory", f"{HEAVY} {2**70}"), "more than 2^63"),
        (austin("wall", f"{HEAVY} 1", "app;f (a.py:1) 1"), "line 6: it doesn't start as the first"),
        ("app;f (a.py:1) 1\ntid:7;a.py:f:1 1", "line 2: it doesn't start as the first"),
        ("MOJ\3\1austin\0", "mojo2austin"),
    ],
    ids=lambda value: value[-30:].strip(),
)
def test_what_would_be_misread_is_refused(report, text, reason):
    assert reason in report.error("-", input=text.encode())


def test_pythons_mode_and_rate_are_its_defaults_unless_given(read):
    text = "tid:7;app.py:burn:11 500\ntid:8;app.py:burn:10 250\n"
    usual = read(text, "--python-only", warning="read as wall time at 1000 Hz")
    given = read(text, "--folded-mode", "gil", "-F", "10kHz")

    assert (usual.sample_types[-1][0], usual.under("burn").count, usual.seconds) == (
        "wall",
        750,
        0.75,
    )
    assert (given.sample_types[-1][0], given.seconds) == ("gil", pytest.approx(0.075))
    assert usual.label_values("tid") == {7, 8}


@pytest.mark.parametrize(
    ("text", "frame"),
    [
        ("P7;T8;C:\\app\\a.py:Cart.total:3", ("python", "Cart.total", "C:\\app\\a.py", 3)),
        ("P7;T8;<frozen runpy>:<module>:0", ("python", "<module>", "<frozen runpy>", 0)),
        ("P7;T8;/my app (2)/serve:main:5", ("python", "main", "/my app (2)/serve", 5)),
        ("P7;T8;/lib/libz.so.1:std::sort:170", ("native", "std::sort", "/lib/libz.so.1", 0)),
        ("P7;T8;native@7f12:deflate:170", ("native", "deflate", "", 0)),
        ("P7;T8;kernel:do_syscall_64:0", ("kernel", "do_syscall_64", "", 0)),
        ("P7;T8;:GC:", ("python", "[gc]", "", 0)),
        ("P7;T8;:INVALID:", ("python", "[unknown]", "", 0)),
        ("tid:7;page.html:root:-1", ("python", "root", "page.html", 0)),
        ("tid:7;<task>:GET: /cart:0", ("python", "GET: /cart", "<task>", 0)),
        ("tid:7;<GC>", ("python", "[gc]", "", 0)),
        ("tid:7;<native>", ("marker", "[native]", "", 0)),
        ("; f (app.py:3) ;", ("python", "f", "app.py", 3)),
        ("app.py:f:3", ("python", "f", "app.py", 3)),
        ("py::Cart.total:/srv/a.py", ("python", "Cart.total", "/srv/a.py", 0)),
        ("dot (loops.c.src:12)", ("native", "dot", "loops.c.src", 12)),
        ("dot (_core.cp312-win_amd64.pyd)", ("native", "dot", "_core.cp312-win_amd64.pyd", 0)),
        ("f (lib/libfoo.so.1)", ("native", "f (lib/libfoo.so.1)", "", 0)),
        ("main (/usr/sbin/nginx)", ("native", "main (/usr/sbin/nginx)", "", 0)),
        ("<T as Drop>::drop:mod.rs:12", ("native", "<T as Drop>::drop:mod.rs:12", "", 0)),
        ("JS:*total /srv/shop.js:3:12", ("native", "JS:*total /srv/shop.js:3:12", "", 0)),
        ("py::detail::cast", ("native", "py::detail::cast", "", 0)),
    ],
)
def test_a_frames_spelling(read, text, frame):
    assert frames_of(read(f"{text} 1", "--folded-mode=cpu", "-F1")) == [frame]


@pytest.mark.parametrize("options", [[], ["--no-lines"]], ids=str)
def test_own_templates_and_scripts_stay_pythons(report, tmp_path, options):
    files = "/srv/templates/page.html", "/srv/salt/top.sls", "/srv/bin/pip3.11", "mail.txt"
    Stored().add(3, *[("root", file, 5) for file in files]).write(tmp_path / "a.pb.gz")
    report("a.pb.gz", *options, "-o", "a.folded")

    [stack] = report.stacks("a.folded", "--python-only")
    shown = "templates/page.html", "salt/top.sls", "bin/pip3.11", "mail.txt"
    assert stack == ";".join(f"root ({file}{'' if options else ':5'})" for file in shown)


def profile_with(*command, folder):
    """Returns the workload's PID, and the seconds that it spent in each function."""
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (folder / "truth").exists(), result.stderr
    pid, busy, asleep = (folder / "truth").read_text().split()
    return int(pid), {"busy": float(busy), "asleep": float(asleep)}


def leaves(profile, name):
    return {(s.python[-1].file, s.python[-2].name) for s in profile.under(name).samples}


@pytest.mark.parametrize("option", ["--gc", "--sleepless", "--full"])
def test_the_real_austin(read, tmp_path, option):
    program = beds.BEDS / "venv/bin/austin"
    beds.require(program.exists(), "Austin")
    command = program, option, "-i", "2ms", "-o", "out", interpreters.named("3.10"), WORKLOAD
    pid, truth = profile_with(*command, folder=tmp_path)
    text = (tmp_path / "out").read_text()
    profile = read(text, "--python-only")

    # Austin reads a running process, and so now and then writes a thread that never was.
    threads = {int(tid) for tid in re.findall(r"^P\d+;T\d+:(\d+)", text, re.MULTILINE)}
    assert profile.sample_types[-1][0] == ("cpu" if option == "--sleepless" else "wall")
    assert profile.label_values("pid") == {pid}
    assert {pid} <= profile.label_values("tid") <= threads
    assert (str(WORKLOAD), "timed") in leaves(profile, "busy")
    truth["asleep"] *= option != "--sleepless"
    with statistical:
        for name, seconds in truth.items():
            assert profile.under(name).seconds == pytest.approx(seconds, abs=0.05)


def test_the_real_python(read, report, tmp_path):
    python = interpreters.named("3.15"), "-m", "profiling.sampling"
    pid, truth = profile_with(*python, "run", "--binary", "-o", "raw", WORKLOAD, folder=tmp_path)
    assert "replay --collapsed" in report.error("raw")
    pid, truth = profile_with(*python, "run", "--collapsed", "-o", "out", WORKLOAD, folder=tmp_path)
    text = (tmp_path / "out").read_text()
    profile = read(text, "--python-only", warning="wall time at 1000 Hz")

    assert profile.label_values("tid") == {pid}
    assert (WORKLOAD.name, "timed") in leaves(profile, "busy")
    for name in truth:
        lines = [line for line in text.splitlines() if f":{name}:" in line]
        assert profile.under(name).count == sum(int(line.split()[-1]) for line in lines) > 0
    with statistical:
        assert profile.under("asleep").seconds == pytest.approx(truth["asleep"], rel=0.3)


@pytest.mark.parametrize("roots", [["Thread 140234567890"], ["P7;T7"], ["worker", "P1;T2"]])
def test_a_given_rate_makes_the_numbers_samples(read, roots):
    profile = read("".join(f"{root};main (a.py:1) 100\n" for root in roots), "-F", 100)

    assert profile.seconds == len(roots)
