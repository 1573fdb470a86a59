"""Compiling for the arm64 guest, and booting it."""

import os
import subprocess
from pathlib import Path

from harness import beds, vm

BUILD = beds.BUILD / "aarch64"
BROOD = Path(os.environ.get("ARM64_BROOD", BUILD / "brood"))
ROOT = vm.ARM64.root
TRIPLET = "aarch64-linux-gnu"


def compiler():
    """It signs return addresses, which Debian 12's own packages don't."""
    beds.require(ROOT.exists(), "Debian's packages for arm64")
    places = [f"--sysroot={ROOT}", *(f"-{kind}{ROOT}/usr/lib/{TRIPLET}" for kind in "BL")]
    places += [f"-isystem{ROOT}/usr/include/{folder}" for folder in ("", TRIPLET)]
    return [beds.require_command(f"{TRIPLET}-gcc"), *places, "-mbranch-protection=standard"]


def compile_in(folder, output, *arguments):
    command = [*compiler(), "-O2", "-D_GNU_SOURCE", "-pthread", *arguments, "-o", output]
    subprocess.run(command, cwd=folder, check=True)
