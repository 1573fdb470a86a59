"""Which Python `sudo brood record -- python3` starts, with the real sudo."""

import json

import pytest

from harness import beds
from harness.host import AS_NOBODY, ENVIRONMENT, NOBODY
from harness.interpreters import DEBIAN

SUDOERS = """
Defaults env_reset, !fqdn, !syslog, !pam_session, !pam_acct_mgmt, secure_path="/usr/sbin:/usr/bin"
ALL ALL=(ALL) NOPASSWD: ALL
"""
SCRIPT = """#!/usr/bin/env python3
import json, os, sys
print(json.dumps({"prefix": sys.prefix, "uid": os.getuid(), "environment": dict(os.environ)}))
"""


@pytest.fixture
def sudo(host):
    """Runs sudo for a user whose virtual environment is active. Its rules are this host's alone."""
    program = beds.require_command("sudo")
    for name, text, mode in ("sudoers", SUDOERS, 0o440), ("report.py", SCRIPT, 0o755):
        (host.folder / name).write_text(text)
        (host.folder / name).chmod(mode)
    host.run("mount", "--bind", "sudoers", "/etc/sudoers")
    host.run(DEBIAN, "-m", "venv", "--without-pip", "venv")
    active = {
        "PATH": f"{host.folder}/venv/bin:{ENVIRONMENT['PATH']}",
        "VIRTUAL_ENV": f"{host.folder}/venv",
        "PYTHONPATH": "the caller's",
        "TOKEN": "secret",
    }

    def run(*command, before=(), user=AS_NOBODY):
        record = [host.brood, "record", "--python-only", "-o", "out.pb.gz", "--"]
        brood = host.run(*user, program, *before, *record, *command, env=active)
        return json.loads(brood.stdout), brood.stderr

    return run


@pytest.mark.parametrize(("user", "uid"), [(AS_NOBODY, NOBODY), ([], 0)], ids=["user", "root"])
def test_the_callers_python_is_started_and_named(host, sudo, user, uid):
    report, said = sudo("python3", "report.py", user=user)

    assert (report["prefix"], report["uid"]) == (f"{host.folder}/venv", uid)
    assert f"brood: starting {host.folder}/venv/bin/python3\n" in said
    assert report["environment"]["VIRTUAL_ENV"] == report["prefix"]
    assert report["environment"]["PYTHONPATH"] == "the caller's"
    assert "TOKEN" not in report["environment"]


def test_a_script_finds_it_too_and_keeps_what_sudo_was_given(host, sudo):
    report, _ = sudo("./report.py", before=["PYTHONPATH=given"])

    assert report["prefix"] == f"{host.folder}/venv"
    assert report["environment"]["PYTHONPATH"] == "given"


def test_a_path_that_is_given_goes_first(sudo):
    report, said = sudo("python3", "report.py", before=["env", "PATH=/usr/bin"])

    assert report["prefix"] == "/usr"
    assert "brood: starting /usr/bin/python3\n" in said
