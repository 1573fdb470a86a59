"""What makes a benchmark a script: options, rounds, Markdown tables and an exit status."""

import argparse
import os
import platform
import re
import statistics
import sys
from pathlib import Path

import pytest

from bench.kit.stage import CPUS, PROFILER_CPU


def hardware():
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpuinfo)[1]
    virtual = ", in a virtual machine" if " hypervisor" in cpuinfo else ""
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2**30
    return f"{len(CPUS)} CPUs of {model}{virtual}, {gibibytes:.0f} GiB, Linux {platform.release()}"


def spread(values, style=".1f", unit=""):
    """The median, and in brackets the least and the most."""
    values = sorted(values)
    median = f"{statistics.median(values):{style}}{unit}"
    return f"{median} ({values[0]:{style}} to {values[-1]:{style}})" if values[1:] else median


def interleave(rounds, cases, measure):
    """Each case's results. A round measures all, and starts one further on than the last."""
    cases = [*cases]
    results = {case: [] for case in cases}
    for number in range(rounds):
        first = number % len(cases)
        for case in cases[first:] + cases[:first]:
            results[case].append(measure(case))
    return results


def print_table(title, rows):
    """Each row is a dictionary from heading to cell."""
    lines = [[*rows[0]], *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)


class Script:
    def __init__(self, description):
        self._parser = argparse.ArgumentParser(
            description=description, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        self._goals = []

    def number(self, flag, default, meaning):
        def positive(text):
            if (number := type(default)(text)) <= 0:
                raise ValueError(text)
            return number

        self._parser.add_argument(
            flag, type=positive, default=default, help=f"{meaning} ({default})"
        )

    def subset(self, flag, items):
        """An option that picks some of a dictionary's items by name; by default, all."""

        def pick(text):
            if unknown := [name for name in text.split(",") if name not in items]:
                raise argparse.ArgumentTypeError(f"{unknown[0]} is none of {', '.join(items)}")
            return {name: items[name] for name in text.split(",")}

        self._parser.add_argument(flag, type=pick, default=items, metavar=",".join(items))

    def goal(self, what, measured, target, met):
        verdict = "met" if met else "MISSED"
        self._goals.append({"": what, "measured": measured, "target": target, "verdict": verdict})

    def run(self, main):
        options = self._parser.parse_args()
        os.sched_setaffinity(0, [PROFILER_CPU])  # which keeps this script off the target's
        print(f"{self._parser.description.splitlines()[0]}\nOn {hardware()}.")
        print("Figures are medians, with the least and the most in brackets.", flush=True)
        try:
            main(options)
        except pytest.skip.Exception as missing:
            sys.exit(f"{self._parser.prog} {missing}")
        if self._goals:
            print_table("Targets", self._goals)
        sys.exit(any(goal["verdict"] != "met" for goal in self._goals))
