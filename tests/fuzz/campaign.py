"""Fuzzes each target in turn, and carries on from the corpus that an earlier run left."""

import argparse
import re
import sys

from harness import fuzzer
from harness.beds import BUILD

HANG_SECONDS = 20


def fuzz(target, seconds):
    folder = BUILD / "fuzzing" / target
    limits = f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}"
    status, log = fuzzer.run(target, folder, *limits)
    if status == 0:
        runs, edges, kept = re.search(r"#(\d+)\sDONE +cov: (\d+) .* corp: (\d+)", log).groups()
        print(f"{target:12} {int(runs):12,} runs {edges:>6} edges {kept:>6} inputs kept")
    else:
        print(f"{target:12} FAILED; its log and the input are in {folder}")
        print(*re.findall(r"^SUMMARY: .*", log, re.MULTILINE), sep="\n")
    sys.stdout.flush()
    return status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, help="for each target")
    parser.add_argument("targets", nargs="*", default=fuzzer.TARGETS)
    arguments = parser.parse_args()
    if arguments.seconds < 1 or set(arguments.targets) - set(fuzzer.TARGETS):
        parser.error(f"give a second or more, and any of: {' '.join(fuzzer.TARGETS)}")

    failed = [target for target in arguments.targets if not fuzz(target, arguments.seconds)]
    return f"failed: {' '.join(failed)}" if failed else 0


sys.exit(main())
