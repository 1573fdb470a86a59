"""Runs the cmocka programs and the fuzzers, which `make test` builds with ASan and UBSan."""

import subprocess
import sys

import pytest

from harness.beds import BUILD, TESTS

FUZZ_RUNS = 20_000


def names(folder, pattern):
    return sorted(source.stem for source in (TESTS / folder).glob(pattern))


def run(*command, cwd):
    result = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    )
    assert result.returncode == 0, result.stdout[-20_000:]
    return result.stdout


@pytest.mark.parametrize("name", names("unit", "test_*.c"))
def test_unit(name):
    assert "[       OK ]" in run(BUILD / "unit" / name, cwd=TESTS.parent)


@pytest.mark.parametrize("name", names("fuzz", "fuzz_*.c"))
def test_fuzz(name, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    seeds = TESTS / "fuzz" / "seeds" / f"{name.removeprefix('fuzz_')}.py"
    if seeds.exists():
        run(sys.executable, "-B", seeds, corpus, cwd=tmp_path)

    output = run(BUILD / "fuzz" / name, "-seed=1", f"-runs={FUZZ_RUNS}", corpus, cwd=tmp_path)
    assert f"Done {FUZZ_RUNS} runs" in output
