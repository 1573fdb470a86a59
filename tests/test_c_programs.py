"""Runs the cmocka programs and the fuzzers, which `make test` builds with ASan and UBSan."""

import subprocess

import pytest

from harness import beds, fuzzer
from harness.beds import BUILD, TESTS

FUZZ_RUNS = 5_000
UNIT = TESTS / "unit"
UNITS = sorted(str(path.relative_to(UNIT).with_suffix("")) for path in UNIT.rglob("test_*.c"))


@pytest.mark.parametrize("name", UNITS)
def test_unit(name):
    both_streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    result = subprocess.run([BUILD / "unit" / name], cwd=TESTS.parent, **both_streams)

    assert result.returncode == 0, result.stdout[-20_000:]
    beds.require("[  SKIPPED ]" not in result.stdout, "root", "run `sudo make test`")
    assert "[       OK ]" in result.stdout


@pytest.mark.parametrize("target", fuzzer.TARGETS)
def test_fuzz(target, tmp_path):
    status, log = fuzzer.run(target, tmp_path, "-seed=1", f"-runs={FUZZ_RUNS}")

    assert status == 0, log[-20_000:]
    assert f"Done {FUZZ_RUNS} runs" in log
