"""Each mistake gets one message that names it and the way out, and the right exit status."""

import re

import pytest

from harness.host import AS_NOBODY

FAILED, USAGE, OWN_FAILURE, CANNOT_RUN, NOT_FOUND = 1, 2, 125, 126, 127

# The arguments, the exit status, and a pattern for what the message must say.
MISTAKES = [
    ("recrod", USAGE, "recrod"),
    ("record --frobnicate", USAGE, "--frobnicate"),
    ("record --pids", USAGE, "--pids"),
    ("record --pids abc", USAGE, "abc"),
    ("record --pids 1,,2", USAGE, "1,,2"),
    ("record --pids -5", USAGE, "-5"),
    ("record --pids 0", USAGE, "0"),
    ("record --pids 99999999999", USAGE, "99999999999"),
    ("record --children", USAGE, "--pids"),
    ("record --pids 1 --profile-spawned-processes", USAGE, "--children"),
    ("record -d soon", USAGE, "soon.*30s"),
    ("record -d -1", USAGE, "-1"),
    ("record -F 0", USAGE, "10,?000"),
    ("record -F 10001", USAGE, "10,?000"),
    ("record -o out.png", USAGE, r"out\.png.*\.html"),
    ("record --event page-faults -o out.trace.json", USAGE, "timeline.*--event"),
    ("record --mode memory -o out.trace.json", USAGE, "timeline.*--mode memory"),
    ("record --mode memory --calls f", USAGE, "calls.*--mode memory"),
    ("record --mode memory -F 99", USAGE, "--frequency"),
    ("top --mode memory --window 5s", USAGE, "--window"),
    ("daemon --mode memory --memory", USAGE, "--memory adds"),
    ("record --format png -o out", USAGE, "png.*folded"),
    ("record --group-by pid,pid", USAGE, "pid,pid.*different labels"),
    ("daemon --output-dir out --interval 500ms", USAGE, "1s"),
    ("record --pids 30000", FAILED, "30000"),
    ("record -o missing/out.html", FAILED, "missing"),
    ("record -o /proc/out.html", FAILED, "/proc"),
    ("daemon --output-dir busy.py/profiles", FAILED, r"busy\.py"),
    ("daemon --output-dir /proc", FAILED, "/proc"),
    ("record -o missing/out.html -- touch ran", OWN_FAILURE, "missing"),
    ("record -- ./truth.py", CANNOT_RUN, r"truth\.py"),
    ("record -- no-such-program", NOT_FOUND, "no-such-program"),
]


def assert_one_error(brood, pattern):
    assert len(brood.messages("error")) == 1, brood
    assert re.search(pattern, brood.stderr, re.DOTALL), brood
    assert len(brood.stderr.splitlines()) <= 4, brood
    assert brood.stdout == ""


@pytest.mark.parametrize(("arguments", "status", "pattern"), MISTAKES, ids=[m[0] for m in MISTAKES])
def test_mistake(host, arguments, status, pattern):
    files = set(host.folder.iterdir())
    brood = host.run(host.brood, *arguments.split(), status=status)

    assert_one_error(brood, pattern)
    assert "brood: sampling" not in brood.stderr
    assert set(host.folder.iterdir()) == files


@pytest.mark.parametrize("command", ["record -d 1", "daemon --output-dir out"])
@pytest.mark.parametrize(
    "who",
    [AS_NOBODY, ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]],
    ids=["another user", "root without capabilities"],
)
def test_without_privilege(host, who, command):
    host.folder.chmod(0o777)
    brood = host.run(*who, host.brood, *command.split(), status=FAILED)

    assert_one_error(brood, "sudo|CAP_")


def test_check_without_privilege(host):
    brood = host.run(*AS_NOBODY, host.brood, "check", status=FAILED)

    assert "sudo" in brood.stdout + brood.stderr


def test_a_full_disk_is_a_failure(host):
    script = "exec ./brood record -d 100ms --format pprof -o - >/dev/full"
    brood = host.run("sh", "-c", script, status=FAILED)

    assert "No space left" in brood.messages("error")[0]


@pytest.mark.parametrize("command", [[], ["record"], ["daemon"], ["check"]], ids=str)
def test_help_needs_no_privilege(host, command):
    brood = host.run(*AS_NOBODY, host.brood, *command, "--help")

    assert " ".join(["brood", *command]) in brood.stdout
    assert brood.stderr == ""
