"""The flags, settings and exit statuses of brood 0.1.0 are all still there."""

import re
import signal

import pytest
from released import table

from harness.beds import TESTS

COMMANDS = ["record", "daemon", "top", "dump", "report", "check"]
FLAGS = table("flags.txt")
SETTINGS = {
    name: values
    for name, _, commands, *values in FLAGS
    if "daemon" in commands and name not in ("config", "check-config", "help")
}
PUSH = "--push=otlp=https://127.0.0.1:4318"
NEEDS = {"children": ["--pids=4711"], "tasks": ["--mode=wall"], "period": ["--event=page-faults"]}
NEEDS |= {name: [PUSH] for name in ("push-headers", "push-ca", "push-timeout", "label")}


@pytest.mark.parametrize("command", COMMANDS)
def test_flags(host, command):
    """--help is obeyed only once all the arguments have been parsed."""

    def refusal(*words):
        (error,) = host.run(host.brood, command, *words, status=2).messages("error")
        return error

    assert "--no-such-flag" in refusal("--no-such-flag", "--help")
    flags = [row for row in FLAGS if command in row[2].split(",")]
    assert flags
    for name, letter, _, *values in flags:
        long, short = f"--{name}", [f"-{letter}"] if letter != "-" else []
        spellings = {long, "--" + name.replace("-", "_"), *short}
        if values == ["-"]:
            words = [*spellings]
            wrong = [f"{long}=yes", *(f"{flag}yes" for flag in short)]
        else:
            words = [word for flag in spellings for value in values for word in (flag, value)]
            words += [f"{long}={values[0]}", *(flag + values[0] for flag in short)]
            wrong = [long, *short]
        if name == "push":  # once for each kind
            words = [long, values[0], f"{long}={values[1]}"]

        usage = host.run(host.brood, command, *words, "--help").stdout
        assert usage.startswith(f"Usage: brood {command} ")
        for word in wrong:  # the long name in the refusal tells what a letter stands for
            assert re.search(rf"{long} takes no value|needs a value: {long} ", refusal(word))


def test_flags_without_a_command(host):
    assert re.fullmatch(r"brood \d+\.\d+\.\d+\n", host.run(host.brood, "--version").stdout)
    for word in ("--help", "-h", "help"):
        listed = re.findall(r"^  (\w+) ", host.run(host.brood, word).stdout, re.MULTILINE)
        assert set(listed) >= set(COMMANDS)
    signs = {
        "man": ".SS brood record ",
        "config": "max-size = ",
        "bash": "complete ",
        "zsh": "#compdef ",
    }
    for kind, sign in signs.items():
        assert sign in host.run(host.brood, "--generate", kind).stdout


def settings_from(host, *flags, file="", env=None):
    (host.folder / "brood.conf").write_text(file)
    command = [host.brood, "daemon", "--check-config", "--config", "brood.conf", *flags]
    return set(host.run(*command, env=env).stdout.splitlines())


@pytest.mark.parametrize("place", ["flag", "variable", "file", "file, like a variable"])
def test_settings(host, place):
    (host.folder / "headers").write_text("X-Team: blue\n")
    (host.folder / "ca.pem").touch()
    for name, values in SETTINGS.items():
        switch, needs = values == ["-"], NEEDS.get(name, [])
        value, capitals = "yes" if switch else values[0], name.upper().replace("-", "_")

        if place == "flag":
            settings = settings_from(host, *needs, f"--{name}" if switch else f"--{name}={value}")
        elif place == "variable":
            settings = settings_from(host, *needs, env={f"BROOD_{capitals}": value})
        else:
            key = name if place == "file" else capitals
            settings = settings_from(host, *needs, file=f"{key} = {value}\n")

        assert f"{name} = {value}" in settings


def test_the_words_for_a_switch(host):
    for meaning, words in {"yes": "yes true on 1", "no": "no false off 0"}.items():
        for word in words.split():
            assert settings_from(host, file=f"no-lines = {word}") == {f"no-lines = {meaning}"}


def test_a_flag_wins_over_a_variable_and_that_over_the_file(host):
    file = "frequency = 1\ninterval = 1s\nkeep = 1d\n"
    env = {"BROOD_FREQUENCY": "2", "BROOD_INTERVAL": "2s"}

    settings = settings_from(host, "-F3", file=file, env=env)

    assert settings == {"frequency = 3", "interval = 2s", "keep = 1d"}


def test_a_variable_names_the_file(host):
    (host.folder / "other.conf").write_text("keep = 3d\n")

    brood = host.run(host.brood, "daemon", "--check-config", env={"BROOD_CONFIG": "other.conf"})

    assert brood.stdout == "keep = 3d\n"


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (0, ["check"]),
        (0, ["report", TESTS / "data/format-1.pb.gz"]),
        (0, ["record", "-d", "100ms", "-o", "a.pb.gz"]),
        (1, ["record", "-p", 4711]),
        (1, ["dump", "-p", 4711]),
        (1, ["report", "missing.pb.gz"]),
        (1, ["daemon", "--config", "/dev/null", "--output-dir", "truth.py/profiles"]),
        (2, []),
        (2, ["no-such-command"]),
        (2, ["report"]),
        (2, ["top"]),  # without a terminal
        (2, ["daemon", "--config", "truth.py"]),
        (2, ["record", "-F", 0, "--", "true"]),
        (7, ["record", "--", "sh", "-c", "exit 7"]),
        (125, ["record", "-o", "missing/a.pb.gz", "--", "true"]),
        (126, ["record", "--", "./spin.h"]),
        (127, ["record", "--", "no-such-program"]),
        (128 + signal.SIGKILL, ["record", "--", "sh", "-c", "kill -KILL $$"]),
    ],
)
def test_exit_status(host, status, words):
    assert host.run(host.brood, *words, status=None).status == status
