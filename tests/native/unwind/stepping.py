"""Building stepper.c, and judging what it prints."""

import json
import subprocess

from harness import beds

PROJECT = beds.TESTS.parent
PARTS = ("base", "arch", "elf", "native/unwind")


def build_stepper(compiler, architecture, build, program, *libraries):
    """From the objects that are in that folder; the other architectures' sources have none."""
    sources = [path for part in PARTS for path in PROJECT.glob(f"src/{part}/**/*.c")]
    objects = [build / "obj" / path.relative_to(PROJECT).with_suffix(".o") for path in sources]
    includes = ["-Isrc", f"-Isrc/arch/{architecture}", f"-Iinclude/{architecture}"]
    inputs = ["tests/native/unwind/stepper.c", *(path for path in objects if path.exists())]
    libraries = ["-ldw", "-lelf", "-lxxhash", "-llzma", "-lz", "-lm", *libraries]
    command = [*compiler, "-O2", "-D_GNU_SOURCE", *includes, *inputs, *libraries, "-o", program]
    subprocess.run(command, cwd=PROJECT, check=True)


def assert_none_wrong(output, complaints, least_whole):
    stacks = json.loads(output)

    print(stacks)
    assert sum(stacks.values()) > 10_000
    assert stacks["wrong"] == 0, complaints
    assert stacks["whole"] >= least_whole * sum(stacks.values()), complaints
