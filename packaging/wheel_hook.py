"""Puts the program into a wheel: the portable one for `make dist`, or else one built here."""

import os
import platform
import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Hook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if dist := os.environ.get("BROOD_DIST"):
            program, system = f"{dist}/brood", f"manylinux_2_31_{os.environ['BROOD_ARCH']}"
            build_data["extra_metadata"] = {f"{dist}/NOTICES": "NOTICES"}
        else:
            program, system = "build/brood", f"linux_{platform.machine()}"
            self.run("scripts/packages", "check", "build")
            self.run("make", f"--jobs={os.cpu_count()}", program)

        build_data["shared_scripts"] = {program: "brood"}
        build_data["tag"] = f"py3-none-{system}"
        build_data["pure_python"] = False

    def run(self, *command: str) -> None:
        """What the command has said of its failure is all that the user needs to see."""
        if status := subprocess.call(command, cwd=self.root):
            sys.exit(status)
