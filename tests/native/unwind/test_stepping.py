"""The unwinder at every single instruction of a program, against the calls that were made."""

import json
import subprocess

import pytest
from stacks import WORKLOADS

from harness import beds

ROOT = beds.TESTS.parent
PARTS = ("base", "arch", "elf", "native/unwind")
INCLUDES = ["-Isrc", "-Isrc/arch/x86_64", "-Iinclude/x86_64"]


@pytest.fixture(scope="module")
def stepper(tmp_path_factory):
    program = tmp_path_factory.mktemp("stepper") / "stepper"
    sources = [path for part in PARTS for path in ROOT.glob(f"src/{part}/**/*.c")]
    objects = [beds.BUILD / "obj" / path.relative_to(ROOT).with_suffix(".o") for path in sources]
    libraries = ["-ldw", "-lelf", "-lZydis", "-lxxhash", "-llzma", "-lz", "-lm"]
    command = ["cc", "-O2", "-D_GNU_SOURCE", *INCLUDES, "tests/native/unwind/stepper.c", *objects]
    subprocess.run([*command, *libraries, "-o", program], cwd=ROOT, check=True)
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
    sources = [WORKLOADS / "awkward.c", WORKLOADS / "awkward.S"]
    build = [beds.require_command(compiler), "-O2", *flags, *sources, "-o", tmp_path / "awkward"]
    subprocess.run(build, check=True)

    # Loading takes a step for every byte of the environment.
    run = subprocess.run([stepper, *options, tmp_path / "awkward"], capture_output=True, env={})
    assert run.returncode == 0, run.stderr.decode()
    stacks = json.loads(run.stdout)

    assert sum(stacks.values()) > 10_000
    assert stacks["wrong"] == 0, run.stderr.decode()
    assert stacks["whole"] >= least_whole * sum(stacks.values()), run.stderr.decode()
