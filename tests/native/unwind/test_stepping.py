"""The unwinder at every single instruction of a program, against the calls that were made."""

import subprocess

import pytest
from stacks import WORKLOADS
from stepping import assert_none_wrong, build_stepper

from harness import beds


@pytest.fixture(scope="module")
def stepper(tmp_path_factory):
    program = tmp_path_factory.mktemp("stepper") / "stepper"
    build_stepper(["cc"], "x86_64", beds.BUILD, program, "-lZydis")
    return program


@pytest.mark.parametrize(
    ("compiler", "flags", "options", "least_whole"),
    [
        pytest.param("cc", [], [], 1, id="glibc"),
        pytest.param("cc", ["-static"], [], 1, id="no index of rules"),
        pytest.param("musl-gcc", [], [], 0.98, id="musl"),
        pytest.param("cc", [], ["--no-rules"], 0.9, id="all rules hidden"),
    ],
)
def test_no_stack_is_wrong(stepper, tmp_path, compiler, flags, options, least_whole):
    sources = [WORKLOADS / "awkward.c", WORKLOADS / "awkward_x86_64.S"]
    build = [beds.require_command(compiler), "-O2", *flags, *sources, "-o", tmp_path / "awkward"]
    subprocess.run(build, check=True)

    # Loading takes a step for every byte of the environment.
    run = subprocess.run([stepper, *options, tmp_path / "awkward"], capture_output=True, env={})
    assert run.returncode == 0, run.stderr.decode()

    assert_none_wrong(run.stdout, run.stderr.decode(), least_whole)
