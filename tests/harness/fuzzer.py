"""The targets in tests/fuzz, and how to start one from its seeds."""

import subprocess
import sys

from harness.beds import BUILD, TESTS

TARGETS = sorted(source.stem.removeprefix("fuzz_") for source in TESTS.glob("fuzz/fuzz_*.c"))


def run(target, folder, *options):
    """Returns libFuzzer's status and log. Its corpus, and any failing input, stay in `folder`."""
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = TESTS / "fuzz" / "seeds" / f"{target}.py"
    if seeds.exists():
        subprocess.run([sys.executable, "-B", seeds, corpus], cwd=folder, check=True)

    command = [BUILD / "fuzz" / f"fuzz_{target}", *options, corpus]
    with log.open("w") as output:
        status = subprocess.call(command, cwd=folder, stdout=output, stderr=output)
    return status, log.read_text(errors="replace")
