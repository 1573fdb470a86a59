"""Is hard on brood and on the kernel under it, and judges how they bear it."""

import argparse
import shlex
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

import guest
import phases
import pytest
from verdict import Verdict

from harness import beds, vm

# An emulated CPU is many times slower, and its timers are late. A container takes it minutes.
EMULATED = {"hz": 199, "coverage": 0.9, "chains": 0.75, "shed": None, "containers": 0.2}
EMULATED["memory_noise"] = 4096  # the daemon's capped caches are still filling when the churn ends
SECONDS_TO_A_HANG = 2400  # at scale 1


def in_guest(kernel, plan, show=False):
    """Returns the verdict. The console's output stays in the plan's folder."""
    plan = replace(plan, **EMULATED)
    environment = {
        "PYTHONPATH": ":".join(str(beds.TESTS / name) for name in ("", "process", "soak")),
        "BROOD": beds.BROOD,
        "BROOD_TESTBEDS": beds.BEDS,
    }
    command = ["env", *(f"{name}={value}" for name, value in environment.items()), sys.executable]
    command += ["-Bc", f"import phases; phases.run(phases.{plan!r})"]
    timeout = SECONDS_TO_A_HANG * max(plan.scale, 0.4)
    troubles = guest.run(kernel, shlex.join(command), Path(plan.folder), timeout=timeout, show=show)

    if vm.is_emulators_fault(troubles):
        verdict = Verdict()
        verdict.heading("the emulator")
        verdict.estimate("ran code that had been patched; try again", 1, ok=False)
        return verdict

    verdict = phases.judge(plan)
    verdict.heading("the kernel")
    verdict.row("warnings, or a bad end", len(troubles), ok=not troubles)
    for line in troubles[:40]:
        print(f"    {line}")
    return verdict


def soak(kernel, options):
    folder = beds.BUILD / "soak" / (kernel or "here")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    plan = phases.Plan(str(folder), options.scale, options.phases)
    print(f"\nSoaking; the profiles, and a guest's console, are kept in {folder}.", flush=True)
    if kernel:
        return in_guest(kernel, plan, show=True)
    phases.run(plan)
    return phases.judge(plan)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies each count of events")
    parser.add_argument("--phases", nargs="+", choices=phases.PHASES, default=phases.PHASES)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--kernels", nargs="+", default=vm.KERNELS, help="each gets a guest")
    where.add_argument("--risk-this-machine", action="store_true", help="run without a guest")
    options = parser.parse_args()
    kernels = [None] if options.risk_this_machine else options.kernels

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # which leaves time to clean up
    try:
        verdicts = {kernel: soak(kernel, options) for kernel in kernels}
    except pytest.skip.Exception as missing:
        return f"The soak {missing.msg}."

    print()
    for kernel, verdict in verdicts.items():
        place = f"Linux {kernel}" if kernel else "this machine"
        failed = verdict.failed + verdict.doubted
        print(f"The soak {'FAILED' if failed else 'passed'} on {place}.", *failed, sep="\n  ")
    return any(verdict.failed or verdict.doubted for verdict in verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
