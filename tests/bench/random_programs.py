#!/usr/bin/env python3
"""How many samples of random programs have a stack that the program can't have.

tests/harness/random_program.py writes the programs, and knows every stack that each can have.
"""

from bench.kit.script import Script, print_table
from harness import interpreters, random_program
from harness.host import Host

MOST_IMPOSSIBLE = 0.0001


def main(options):
    pythons, rounds, rows = [python.require() for python in options.pythons.values()], [], []
    for seed in range(options.seed, options.seed + options.programs):
        with Host() as host:
            rounds.append(random_program.judge(host, pythons, seed, options.seconds))

    for python in pythons:
        verdicts = [verdicts[python] for verdicts in rounds]
        count, lost = sum(v.count for v in verdicts), sum(v.lost for v in verdicts)
        impossible = [stack for v in verdicts for stack in v.impossible.elements()]
        rows.append({"": python, "samples": count, "lost": f"{lost / count:.2%}"})
        rows[-1]["impossible"] = len(impossible)
        for stack in impossible[:5]:
            print(python, stack)
        share = len(impossible) / count
        script.goal(
            f"Impossible on {python}", f"{share:.4%}", "under 0.01%", share < MOST_IMPOSSIBLE
        )
    print_table("Random programs", rows)


script = Script(__doc__)
script.number("--programs", 5, "for each interpreter")
script.number("--seconds", 4.0, "of CPU time for each program")
script.number("--seed", 1, "of the first program")
script.subset("--pythons", {python.name: python for python in interpreters.MATRIX})
script.run(main)
