"""`make install` and `uninstall`, and what they install. The package is in tests/vm."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from daemons import joined, profiles_in

from harness import beds
from harness.host import HZ
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.process import output_of

PROJECT = beds.TESTS.parent


def quiet_output_of(*command, **options):
    """groff and the shells tell of a fault on stderr, and still exit with 0."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


def make(*arguments, cwd=PROJECT):
    """A user's make, whatever the one that runs the tests was told."""
    env = {name: value for name, value in os.environ.items() if not re.match("MAKE|CI$", name)}
    result = subprocess.run(["make", *arguments], cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


def install(destination, target="install"):
    make("--old-file=build/brood", target, f"DESTDIR={destination}")


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def commands():
    usage = quiet_output_of(beds.BROOD, "--help")
    found = re.findall(r"^  ([a-z]+) ", usage, re.MULTILINE)
    assert set(found) >= {"record", "daemon", "report", "top", "dump", "check"}
    return found


def options_of(command):
    usage = quiet_output_of(beds.BROOD, command, "--help")
    found = set(re.findall(r"^  (?:-\w, |    )(--[a-z-]+)", usage, re.MULTILINE))
    assert found > {"--help"}
    return found


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with a space")
    install(folder)
    return folder


def test_the_unit_starts_the_installed_program(staged):
    unit = (staged / "usr/local/lib/systemd/system/brood.service").read_text()

    assert set(re.findall(r"/[\w/]+/brood(?= daemon)", unit)) == {"/usr/local/bin/brood"}
    assert quiet_output_of(staged / "usr/local/bin/brood", "--version").startswith("brood ")


def test_the_installed_manual_has_the_pages_that_it_links_to(staged):
    links = [
        page.parent / target
        for page in (staged / "usr/local/share/doc/brood").rglob("*.md")
        for target in re.findall(r"]\(([\w/-]+\.(?:md|svg))", page.read_text())
    ]

    assert links
    assert [link for link in links if not link.exists()] == []


def test_uninstall_removes_all_but_an_edited_configuration(tmp_path):
    install(tmp_path)
    assert "usr/local/bin/brood" in files_in(tmp_path)
    install(tmp_path, "uninstall")
    assert files_in(tmp_path) == set()

    install(tmp_path)
    (tmp_path / "etc/brood/brood.conf").write_text("keep = 1d\n")
    install(tmp_path)
    install(tmp_path, "uninstall")
    assert files_in(tmp_path) == {"etc/brood/brood.conf"}
    assert (tmp_path / "etc/brood/brood.conf").read_text() == "keep = 1d\n"


def test_the_example_configuration_names_every_setting_and_changes_none(staged):
    path = staged / "etc/brood/brood.conf"
    named = {f"--{name}" for name in re.findall(r"^#([a-z-]+) = ", path.read_text(), re.MULTILINE)}

    assert named == options_of("daemon") - {"--help", "--config", "--check-config"}
    assert quiet_output_of(beds.BROOD, "daemon", "--check-config", "--config", path, env={}) == ""


def test_the_man_page_has_every_option_under_its_command(staged):
    groff = [beds.require_command("groff"), "-man", "-ww", "-Tascii", "-P-cbou"]
    page = quiet_output_of(*groff, staged / "usr/local/share/man/man1/brood.1")

    sections = dict(re.findall(r"^   brood (\w+) \[options\](.*?)(?=^ {0,3}\S)", page, re.M | re.S))
    assert list(sections) == commands()
    for command, text in sections.items():
        assert set(re.findall(r"^ {7}(?:-\w, )?(--[a-z-]+)", text, re.M)) >= options_of(command)


def bash_offers(staged, line):
    words = line.split(" ")
    script = f"""
        source usr/local/share/bash-completion/completions/brood
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _brood brood {shlex.join([words[-1], words[-2]])}
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    return set(quiet_output_of("bash", "-c", script, cwd=staged).split())


def test_bash_completion(staged):
    assert bash_offers(staged, "brood ") == {*commands(), "--help", "--version"}
    for command in commands():
        assert bash_offers(staged, f"brood {command} --") == options_of(command)
    assert bash_offers(staged, "brood daemon --config etc/brood/") == {"etc/brood/brood.conf"}
    assert bash_offers(staged, "brood daemon --output-dir ") == {"etc", "usr"}
    assert bash_offers(staged, "brood daemon --keep ") == set()
    assert "python3" in bash_offers(staged, "brood record -- pyth")


# zsh completes only in a terminal, so this types each line into one, and prints what it became.
TYPE_INTO_ZSH = r"""
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell 'fpath=(usr/local/share/zsh/site-functions $fpath); autoload compinit
        compinit -u -D; bindkey -e; brood() { print "<$*>" DONE$? }; print READY$?'
    zpty -r shell seen '*READY0*'
    for line; do
        zpty -w shell "$line"$'\t'
        zpty -r shell seen '*DONE0*'
        print -r -- ${${seen##*<}%%>*}
    done
"""


def test_zsh_completion(staged):
    expected = {
        "brood dae": "daemon",
        "brood daemon --max-s": "daemon --max-size=",
        "brood daemon --config etc/brood/b": "daemon --config etc/brood/brood.conf",
        **{f"brood {command} --verb": f"{command} --verbose" for command in commands()},
    }

    zsh = [beds.require_command("zsh"), "-fc", TYPE_INTO_ZSH, "zsh"]
    completed = quiet_output_of(*zsh, *expected, cwd=staged, env=os.environ | {"TERM": "vt100"})

    assert [line.rstrip("=") for line in completed.splitlines()] == [
        line.rstrip("=") for line in expected.values()
    ]


def test_the_daemonset_has_settings_that_brood_takes(tmp_path):
    to_json = "import json, sys, yaml; print(json.dumps([*yaml.safe_load_all(sys.stdin)]))"
    manifest = (PROJECT / "packaging/daemonset.yaml").read_text()
    _, config_map, daemon_set = json.loads(quiet_output_of(DEBIAN, "-c", to_json, input=manifest))
    pod = daemon_set["spec"]["template"]["spec"]
    [container] = pod["containers"]
    settings = config_map["data"]["brood.conf"]
    (tmp_path / "brood.conf").write_text(settings)
    arguments = [word.replace("/etc/brood", str(tmp_path)) for word in container["args"]]

    assert (
        output_of(beds.BROOD, *arguments, "--check-config", env={}) == settings.partition("\n#")[0]
    )
    assert pod["hostPID"]
    assert pod["hostNetwork"]


def test_installed_from_a_clone_it_profiles_a_host(host, tmp_path):
    beds.require((PROJECT / ".git").exists(), "a git checkout", "clone the project")
    clone, prefix = tmp_path / "clone", host.folder / "prefix"
    git = [beds.require_command("git"), "-c", "safe.directory=*"]
    subprocess.run([*git, "clone", "--quiet", "--depth=1", PROJECT.as_uri(), clone], check=True)
    build = make("-j2", "CFLAGS=-O0 -Wswitch-default", cwd=clone)  # as a newer compiler might warn
    assert "warning:" in build.stderr
    assert 0 < len(build.stdout.splitlines()) < 10
    make("install", f"PREFIX={prefix}", cwd=clone)
    shutil.rmtree(clone)

    daemon = host.start(prefix / "bin/brood", "daemon", "--output-dir", "out", "-F", HZ)
    daemon.wait_for_sampling()
    host.introduce(DEBIAN)
    workload = host.run(DEBIAN, "forking.py")
    daemon.signal(signal.SIGTERM).finish()

    Ledger(joined(profiles_in(host.folder / "out")), workload.reports).assert_each_within(0.05)
