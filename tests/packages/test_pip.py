"""`pip install` of the wheel, of a clone's path, and of a git URL."""

import os
import shutil
import subprocess

import pytest

from harness import beds, pprof
from harness.host import ENVIRONMENT, HZ
from harness.interpreters import DEBIAN
from harness.ledger import Ledger
from harness.process import output_of

PROJECT = beds.TESTS.parent


@pytest.fixture
def clone(tmp_path):
    """With a history of its own, since this checkout's may be shallow.

    From a shallow repository, the partial clone that pip makes starts git without end.
    """
    clone = tmp_path / "clone"
    git = [beds.require_command("git"), "-c", "safe.directory=*"]
    output_of(*git, "-C", PROJECT, "checkout-index", "--all", f"--prefix={clone}/")
    git += ["-C", clone, "-c", "user.name=brood", "-c", "user.email=root@localhost"]
    for command in "init", "add --all", "commit --message=Import":
        output_of(*git, *command.split())
    return clone


def pip_install(venv, what):
    subprocess.run([DEBIAN, "-m", "venv", venv], check=True)
    return subprocess.run([venv / "bin/pip", "install", what], capture_output=True, text=True)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "path", "git"])
def test_what_is_installed_profiles_a_program(host, clone, source):
    [wheel] = (beds.BUILD / "dist").glob("brood-*-manylinux_2_31_*.whl")
    what = {"wheel": wheel, "path": clone, "git": f"git+{clone.as_uri()}"}[source]
    installed = pip_install(host.folder / "venv", what)
    assert installed.returncode == 0, installed.stderr
    shutil.rmtree(clone)

    record = ["venv/bin/brood", "record", "-F", HZ, "-o", "out.pb.gz"]
    workload = host.run(*record, "--", DEBIAN, "forking.py")

    Ledger(pprof.read(host.folder / "out.pb.gz"), workload.reports).assert_each_within(0.05)
    assert any((host.folder / "venv").rglob("brood-*/**/NOTICES")) == (source == "wheel")


def test_a_missing_package_is_named(host, clone):
    host.run(DEBIAN, "-m", "venv", "venv")
    host.run("mount", "-t", "tmpfs", "tmpfs", "/usr/include/bpf")
    pip = host.run("venv/bin/pip", "install", clone, env=os.environ | ENVIRONMENT, status=1)

    assert "sudo apt-get install libbpf-dev\n" in pip.stderr
    assert "Traceback" not in pip.stderr
