"""Without enough descriptors or memory, each command says so, and ends with status 1."""

import re
import shlex
import shutil

import pytest
from daemons import Daemon

from harness import beds
from harness.host import Host
from harness.interpreters import DEBIAN
from report.stored import Stored

MIB = 1 << 20
CAUSES = {"nofile": "out of file descriptors|Too many open files", "as": "out of memory"}
LIMITS = {
    "nofile": [*range(4, 32), *range(32, 128, 16), 144, 1024],
    "as": [*range(8 * MIB, 32 * MIB, MIB), *(n * MIB for n in (48, 64, 80, 96, 144, 1024))],
}
LOADER_FAILED = 127
ALTERNATE_SCREEN = "\033[?1049"
IDLE = "import truth\ndef idle(): truth.pause()\nidle()"

# Each command, and what shows that it did all its work.
COMMANDS = {
    "record": ("record -d 1ms -o - --format text", r"(?m)^Coverage: "),
    "record a command": ("record -o - -- true", r"(?m)^Coverage: "),
    "daemon": ("daemon -d 1ms -v --output-dir profiles", r"wrote brood-"),
    "dump": ("dump --json", r'"idle"'),
    "check": ("check", r"CPython 3\.\d+.* ok"),
    "top": ("top -d 1ms", r"sampling every process"),
    "report": ("report stored -o -", r"(?m)^f \(srv/app.py:1\) 8$"),
}


def needs_address_space():
    if re.search(rb"__[at]san_init", beds.BROOD.read_bytes()):
        pytest.skip("a sanitizer reserves terabytes of address space")


@pytest.fixture(scope="module")
def idle_host():
    with Host() as host:
        for number in range(8):
            Stored().add(1, "f").write(host.folder / "stored" / f"{number}.pb.gz")
        host.start(DEBIAN, "-c", IDLE).wait_for_line("ready")
        yield host


def in_terminal(host, *command):
    script = beds.require_command("script")
    line = "exec " + shlex.join(map(str, command))
    return host.start(script, "-qec", line, "/dev/null", env={"TERM": "xterm"})


def run_limited(host, resource, limit, arguments):
    command = "prlimit", f"--{resource}={limit}", host.brood, *arguments.split()
    if not arguments.startswith("top"):
        return host.run(*command, status=None)
    terminal = in_terminal(host, *command)
    terminal.popen.wait()
    return terminal.finish(None)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("resource", LIMITS)
def test_under_any_limit_it_works_or_names_the_cause(idle_host, resource, name):
    if resource == "as":
        needs_address_space()
    arguments, success = COMMANDS[name]
    failure = 125 if " -- " in arguments else 1
    statuses = []

    for limit in LIMITS[resource]:
        brood = run_limited(idle_host, resource, limit, arguments)
        said = brood.stdout + brood.stderr
        if brood.status == LOADER_FAILED and re.search("loading shared lib|cannot allocate", said):
            continue
        statuses.append(brood.status)
        assert brood.status in (0, failure), brood
        assert re.search(CAUSES[resource] if brood.status else success, said), brood
        assert not re.search("this kernel|CAP_|CONFIG_|6\\.1 or|Use -|No Python", said), brood

    assert statuses[-1] == 0
    assert failure in statuses or (name, resource) == ("report", "as")


def test_a_low_limit_that_can_be_raised_is_no_obstacle(host):
    host.run("prlimit", "--nofile=16:1024", host.brood, "check")


def test_a_report_is_whole_or_fails(host):
    """Each step of reading, joining and drawing is the one that fails under some limit."""
    needs_address_space()
    profile = Stored()
    for number in range(20_000):
        profile.add(1, f"caller{number % 100}", f"callee{number}")
    shutil.copy(profile.write(host.folder / "d" / "a.pb.gz"), host.folder / "d" / "b.pb.gz")
    arguments = "report d -o - --format html"
    whole = host.run(host.brood, *arguments.split()).stdout

    runs = [run_limited(host, "as", n * MIB, arguments) for n in (*range(16, 64, 2), 1024)]

    assert {brood.status for brood in runs} == {0, 1}
    for brood in runs:
        if brood.status:
            assert [text.split(".")[0] for text in brood.messages("error")][:1] == ["out of memory"]
        else:
            assert (brood.stdout, brood.stderr) == (whole, "")


def test_a_sound_setting_is_not_blamed(host):
    needs_address_space()
    (host.folder / "b.conf").write_text("containers = a{1,300}b\n", encoding="utf-16")
    arguments = "daemon --check-config --config b.conf"

    runs = [run_limited(host, "as", n, arguments) for n in range(8 * MIB, 20 * MIB, MIB // 8)]

    assert {brood.status for brood in runs} - {LOADER_FAILED} == {0, 1}


def test_a_pattern_without_room_is_not_taken_for_plain_text(host):
    needs_address_space()
    (host.folder / "a.folded").write_text("aab 1\n")

    brood = run_limited(host, "as", 32 * MIB, "report a.folded --focus a{1,9000}b")

    assert (brood.status, "out of memory" in brood.stderr) == (1, True)


# It takes brood's memory away, and gives it ever more names to keep.
STARVE = """
import itertools, os, resource, sys
resource.prlimit(int(sys.argv[1]), resource.RLIMIT_AS, (1, 1))
for number in itertools.count():
    if not os.path.exists(f"/proc/{sys.argv[1]}/exe"):
        break
    name = f"f{number}".ljust(200, "_")
    exec(f"def {name}(): sum(range(9999))\\n{name}()")
"""


def test_a_daemon_that_runs_out_of_memory(host):
    needs_address_space()
    daemon = Daemon(host, frequency=999)

    host.start(DEBIAN, "-c", STARVE, daemon.process.pid)

    assert "error: out of memory" in daemon.process.finish(1).stderr


def test_record_does_not_pass_it_off_as_the_status_of_its_command(host):
    needs_address_space()
    command = "sh", "-c", 'exec "$@" $PPID', "sh", DEBIAN, "-c", STARVE

    brood = host.run(host.brood, "record", "-F", 999, "-o", "-", "--", *command, status=125)

    assert "error: out of memory" in brood.stderr


def test_top_gives_the_terminal_back_first(host):
    needs_address_space()
    top = in_terminal(host, "sh", "-c", f"echo $$; exec {host.brood} top -F 999")
    top.wait_until(lambda: ALTERNATE_SCREEN + "h" in top.stdout)

    host.start(DEBIAN, "-c", STARVE, top.stdout.split()[0])

    top.wait_until(lambda: top.status is not None or "out of memory" in top.stdout)
    assert "out of memory" in top.finish(1).stdout.partition(ALTERNATE_SCREEN + "l")[2]
