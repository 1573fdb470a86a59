"""Where the daemon's settings come from, as `--check-config` shows them."""

import re
import subprocess

import pytest

from harness import beds

PLAIN = "frequency = 49\npython-only = yes\ngroup-by = unit,pid\noutput-dir = /srv/é\nkeep = 2d\n"

AS_PEOPLE_SAVE_IT = {
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "bom": "\ufeff" + PLAIN,
    "utf-16": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "no-last-newline": PLAIN.strip(),
    "no-spaces": PLAIN.replace(" ", ""),
    "indented": "".join(f"\t  {line}  \n\n" for line in PLAIN.splitlines()),
    "no-break-spaces": PLAIN.replace(" ", "\u00a0").replace("\n", "\u00a0\n"),
    "spaces-in-lists": PLAIN.replace(",", " , "),
    "double-quotes": re.sub(r"= (.*)", r'= "\1"', PLAIN),
    "single-quotes": re.sub(r"= (.*)", r"= '\1' # why", PLAIN),
    "curly-quotes": re.sub(r"= (.*)", r"= “\1”", PLAIN),
    "upper-case": PLAIN.upper().replace("/SRV/É", "/srv/é").replace("2D", "2d"),
    "underscores": PLAIN.replace("-", "_"),
    "dashes-first": re.sub(r"(?m)^(?=.)", "--", PLAIN),
    "colons": PLAIN.replace(" =", ":"),
    "comments": "# a = b\n; c\n" + PLAIN.replace("\n", " # it's = so\n"),
    "section": "[brood]\n" + PLAIN,
    "true": PLAIN.replace("yes", "True"),
    "switch-alone": PLAIN.replace(" = yes", ""),
}


@pytest.fixture
def check(tmp_path):
    def check(contents, *flags, status=0, **variables):
        data = contents if isinstance(contents, bytes) else contents.encode()
        (tmp_path / "b.conf").write_bytes(data)
        command = [beds.BROOD, "daemon", "--check-config", *flags]
        env = {"BROOD_CONFIG": "b.conf"} | variables
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result

    return check


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_file_as_people_save_it(check, form):
    assert sorted(check(AS_PEOPLE_SAVE_IT[form]).stdout.splitlines()) == sorted(PLAIN.splitlines())


@pytest.mark.parametrize("line", ['output-dir = "/a #b; c"\n', "output-dir = /a#b=c:d\n"])
def test_a_value_is_kept_whole(check, line):
    assert check(line).stdout == line


@pytest.mark.parametrize("value", ["#x", ";x", "'a' \"b\"", "“a”", "a\u00a0#b"])
def test_what_is_printed_reads_back_the_same(check, value):
    printed = check("", "--output-dir", value).stdout
    assert value in printed
    assert check(printed).stdout == printed


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("keep = 2D", "2 days"),
        ("keep = 1d\nkeep = 90m", "90 minutes"),
        ("interval = 120", "2 minutes"),
        ("duration = 1.5", "1500 milliseconds"),
        ("push-timeout = 1m", "1 minute"),
        ("max-size = 1.5GB", "1536 MiB"),
        ("max-size = 1073741824", "1 GiB"),
        ("frequency = 049", "49 samples a second on each CPU"),
        ("event = page-faults\nperiod = 1000", "a sample every 1000 events"),
        ("max-overhead = 0.5", "0.5% of all CPUs"),
        ("max-overhead = 2 %", "2% of all CPUs"),
        ("formats = html", "pprof, html"),
        ("pids = 7 8\npids = 8,9", "3 processes"),
        ("containers = /db, web-[0-9]{1,2}", "the name or ID db, the pattern web-[0-9]{1,2}"),
        ("units = celery, a.scope", "celery.service, a.scope"),
        ("cgroups = /sys/fs/cgroup, batch//a/", "/, /batch/a"),
        ("output-dir = ~/profiles", "~/profiles, from the folder that the daemon starts in"),
    ],
)
def test_how_a_value_was_understood_is_shown_beside_the_settings(check, line, meaning):
    name = line.splitlines()[-1].partition(" ")[0]

    result = check(line)

    assert result.stderr == f"# {name}: {meaning}\n"
    assert all(re.match("[a-z-]+ = ", line) for line in result.stdout.split("\n")[:-1])
    assert check(result.stderr + result.stdout).stdout == result.stdout != ""


@pytest.mark.parametrize(
    ("name", "value", "meaning"),
    [
        ("keep", "30", "30 seconds"),
        ("keep", "86400", "1 day"),
        ("keep", "6M", "6 minutes"),
        ("keep", "90 M", "90 minutes"),
        ("keep", "24m", "24 minutes"),
        ("max-size", "2000", "2000 bytes"),
    ],
)
def test_an_ambiguous_limit_is_pointed_out_wherever_it_is_set(check, name, value, meaning):
    variable = {f"BROOD_{name.upper().replace('-', '_')}": value}
    line = f'{name} = "{value}"'

    for result in check(line), check("", f"--{name}", value), check("", **variable):
        assert result.stderr.count(f"warning: {name} is read as {meaning}. ") == 1
    assert "warning" not in check(line, "--keep=1h", "--max-size=1G").stderr


def test_settings_that_cannot_be_printed_are_a_failure():
    with open("/dev/full", "w") as full:
        command = [beds.BROOD, "daemon", "--check-config", "--keep=2d"]
        assert subprocess.run(command, stdout=full, stderr=subprocess.PIPE).returncode == 1


def test_a_long_line(check):
    line = f"pids = {','.join(map(str, range(1_000_000, 1_004_000)))}\n"

    assert check(line).stdout == line


def test_flags_beat_variables_which_beat_the_file(check):
    file = "interval = 1s\nkeep = 1d\nmax-size = 1M\nno-lines = yes\n"
    variables = {"BROOD_KEEP": "2d", "BROOD_MAX_SIZE": "2M", "BROOD_NO_LINES": "0"}

    shown = check(file, "--max-size", "3M", BROOD_INTERVAL="", **variables).stdout

    assert shown == "no-lines = no\ninterval = 1s\nkeep = 2d\nmax-size = 3M\n"


def test_a_list_adds_up_within_one_source_only(check):
    file = "pids = 1\npids = 2\n"

    assert check(file).stdout == file
    assert check(file, "-p", "3", "--children").stdout == "pids = 3\nchildren = yes\n"
    assert check(file, "--children").stdout == file + "children = yes\n"


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (
            "\r\n\r\nintervall = 5",
            "b.conf:3: there is no setting 'intervall'. The nearest is interval",
        ),
        ("freq = 5", "The nearest is frequency"),
        ("keep 5d", "A line reads `name = value`"),
        ("#\nkeep = a week", "b.conf:2: keep can't be 'a week'. It takes a time"),
        ("keep =", "keep can't be ''"),
        ("max-size = 500", "It takes a size of 1K or more"),
        ("formats = pprof,pdf", "out of pprof, folded,"),
        ("no-lines = maybe", "It takes yes or no"),
        ('output-dir = "/a', "b.conf:1: a value that starts with a quote must end"),
        ("[other]\nkeep = 1d", "b.conf:1: there are no sections"),
        ("config = other.conf", "config can't be set in the file"),
        ("period = 1000", "--period needs --event"),
        ("keep = 1d\0", "is not text"),
        pytest.param("#" * (1 << 20) + "\n", "1 MiB", id="too-large"),
    ],
)
def test_a_mistake_is_named(check, contents, message):
    assert message in check(contents, status=2).stderr


def test_a_named_file_must_exist(check):
    assert "missing.conf: No such file" in check("", "--config", "missing.conf", status=2).stderr


def test_a_wrong_variable_is_named(check):
    assert "BROOD_KEEP: keep can't be 'x'" in check("", status=2, BROOD_KEEP="x").stderr


def test_only_a_near_miss_among_the_variables_is_pointed_out(check):
    [warning] = check("", BROOD_INTERVALL="5", BROOD_SERVICE_HOST="x").stderr.splitlines()

    assert re.search("BROOD_INTERVALL is ignored.* interval$", warning)


def test_only_the_daemon_reads_them(host):
    variables = {"BROOD_FREQUENCY": "7", "BROOD_CONFIG": "missing.conf"}

    record = host.run(host.brood, "record", "-d", "1ms", "-o", "-", env=variables)

    assert "at 99 Hz" in record.stderr
