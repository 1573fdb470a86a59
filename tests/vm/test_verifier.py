"""The verifier gives up after a million instructions, and that of the oldest kernel prunes least.

Half of them are the reserve for other compilers, and for other releases of 6.1.
"""

import json
import re

import pytest

from harness import beds, vm
from harness.host import scratch_folder
from harness.process import output_of

MOST_INSTRUCTIONS = 500_000

# The settings are constants to the verifier. In the long form each has each of its values.
CASES = ["--mode=wall -F1", "--mode=memory"]
CASES += vm.IS_LONG * [
    "--mode=cpu -F1",
    "--mode=gil -F1 --cgroups=/",
    "--mode=wall -F1 --cgroups=/ --python-only",
    "--event=page-faults --pids=1 --python-only",
]

INSPECT = """
inspect() {
    ./brood record -o /run/out.pb.gz $2 2>$1.log &
    until grep -q '^brood: sampling' $1.log; do
        kill -0 $! || { cat $1.log; exit 1; }
        sleep 0.3
    done
    kill -STOP $!
    grep -hsE '^(prog_id|verified_insns):' /proc/$!/fdinfo/* >$1.fdinfo || true
    bpftool --json prog show >$1.json
    kill -KILL $!
}
"""


def read_counts(folder, number):
    names = {p["id"]: p.get("name") for p in json.loads((folder / f"{number}.json").read_text())}
    fdinfo = (folder / f"{number}.fdinfo").read_text()
    pairs = re.findall(r"prog_id:\s+(\d+)\nverified_insns:\s+(\d+)", fdinfo)
    return {names[int(id)]: int(count) for id, count in pairs}


@pytest.fixture(scope="module")
def counts():
    """For each case, the instructions that the verifier went through in each program."""
    with scratch_folder() as folder:
        calls = "".join(f"inspect {number} '{case}'\n" for number, case in enumerate(CASES))
        vm.run("6.1", INSPECT + calls, folder)
        return {case: read_counts(folder, number) for number, case in enumerate(CASES)}


@pytest.mark.parametrize("case", CASES)
def test_each_program_takes_under_half_of_the_limit(counts, case):
    print(case, counts[case])

    assert max(counts[case].values()) < MOST_INSTRUCTIONS, counts[case]


def test_every_program_was_counted(counts):
    symbols = output_of("readelf", "--wide", "--symbols", beds.BUILD / "bpf/brood.o")
    sections = output_of("readelf", "--wide", "--sections", beds.BUILD / "bpf/brood.o")
    subprograms = re.findall(r"\[ *(\d+)\] \.text ", sections)
    functions = re.findall(r"FUNC +GLOBAL +\w+ +(\d+) (\w+)", symbols)

    assert set().union(*counts.values()) == {f for at, f in functions if at not in subprograms}
