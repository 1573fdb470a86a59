"""Values as people type them mean the same as the plain ones, or the ambiguity is named."""

import subprocess

import pytest

from harness import beds

SHOP = beds.TESTS / "data/format-1.pb.gz"


@pytest.fixture
def brood(tmp_path):
    def brood(*words, status=0, **variables):
        command = [beds.BROOD, *words]
        result = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert result.returncode == status, result.stderr
        return result

    return brood


@pytest.fixture(params=["flag", "variable", "file"])
def setting(request, brood, tmp_path):
    """What --check-config says of one setting, given in each of the three places."""

    def setting(name, value, status=0):
        line = f'{name} = "{value}"' if request.param == "file" else ""
        flags = [f"--{name}", value] if request.param == "flag" else []
        variables = {f"BROOD_{name.upper().replace('-', '_')}": value}
        (tmp_path / "b.conf").write_text(line)
        words = "daemon", "--check-config", "--config=b.conf", *flags
        result = brood(*words, status=status, **variables if request.param == "variable" else {})
        return result.stdout + result.stderr

    return setting


def test_what_is_meant_is_understood(setting):
    for name, value, shown in [
        ("interval", "1h30m", "# interval: 90 minutes"),
        ("duration", "1.5 hours", "# duration: 90 minutes"),
        ("push-timeout", " 10min ", "# push-timeout: 10 minutes"),
        ("keep", "2w", "# keep: 14 days"),
        ("keep", "6\u00a0min", "# keep: 6 minutes"),
        ("keep", "1H30M", "# keep: 90 minutes"),
        ("max-size", "2 gigabytes ", "# max-size: 2 GiB"),
        ("max-overhead", " 2 % ", "# max-overhead: 2% of all CPUs"),
        ("frequency", "49 Hz", "# frequency: 49 samples a second on each CPU"),
        ("frequency", "1.5k", "# frequency: 1500 samples a second on each CPU"),
        ("formats", "html, svg", "# formats: pprof, html, svg"),
        ("formats", "HTML svg,", "formats = html,svg"),
        ("group-by", " Unit , PID ", "group-by = unit,pid"),
        ("group-by", "None", "group-by = none"),
        ("mode", "WALL", "mode = wall"),
        ("event", "Page_Faults", "event = page-faults"),
        ("pids", "1,2,", "# pids: 2 processes"),
        ("pids", ",1, 2 3", "# pids: 3 processes"),
        ("containers", "Web db,", "# containers: the name or ID Web, the name or ID db"),
        ("units", "a, B,", "# units: a.service, B.service"),
        ("cgroups", "/a b, /c,", "# cgroups: /a b, /c"),
    ]:
        said = setting(name, value)
        assert shown in said.splitlines()
        assert "warning" not in said


def test_an_ambiguity_is_named(setting):
    for name, value, doubt in [
        ("interval", "1h30", "the last could be in any"),
        ("interval", "1:30", "could follow hours or minutes"),
        ("keep", "6 months", "months and years vary"),
        ("keep", "1y", "months and years vary"),
        ("keep", "1,5h", "decimals or thousands"),
        ("max-size", "1,500M", "decimals or thousands"),
        ("max-overhead", "0,5", "decimals or thousands"),
        ("frequency", "1,000", "decimals or thousands"),
        ("frequency", "1.000", "decimals or thousands"),
    ]:
        assert doubt in setting(name, value, status=2)
    assert "keep is read as 6 minutes" in setting("keep", "6M ")


def test_a_list_of_nothing_selects_nothing_by_mistake(setting):
    for name in "pids", "containers", "units", "cgroups", "formats", "group-by":
        assert f"{name} can't be ' , '" in setting(name, " , ", status=2)


@pytest.mark.parametrize("form", ["{}\r", "{}\n", '"{}"', "'{}'\r"], ids=repr)
def test_variables_as_a_file_of_them_leaves_them(brood, form):
    plain = {"BROOD_CONTAINERS": "web", "BROOD_NO_LINES": "yes", "BROOD_OUTPUT_DIR": "/srv/a b"}
    variables = {name: form.format(value) for name, value in (plain | {"BROOD_KEEP": ""}).items()}

    result = brood("daemon", "--check-config", "--config=/dev/null", **variables)

    assert result.stdout == 'containers = web\nno-lines = yes\noutput-dir = "/srv/a b"\n'


def test_capitals_in_formats_and_endings(brood, tmp_path):
    for name in "a.html", "a.svg", "a.txt", "a.folded", "a.pb.gz":
        brood("report", SHOP, "-o", name, "-o", name.upper())
        assert (tmp_path / name.upper()).read_bytes() == (tmp_path / name).read_bytes()
    typed = brood("report", SHOP, "--format", "Folded", "--group-by", "PROCESS,").stdout
    assert typed == (tmp_path / "a.folded").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--since", "01/02/2026"], "either number could be the month"),
        (["--until", "1.2.26 14:00"], "either number could be the month"),
        (["--diff-since", "2 months ago"], "months and years vary"),
        (["--since", "1h30 ago"], "the last could be in any"),
        (["--since", "10m", "ago"], "Quote a time that has spaces"),
        (["--since", "today", "--until", "today"], "A day stands for its start"),
    ],
    ids=str,
)
def test_a_doubtful_moment(brood, words, message):
    assert message in brood("report", SHOP, *words, status=2).stderr
