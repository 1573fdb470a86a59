"""The workloads of this folder."""

from pathlib import Path

WORKLOADS = Path(__file__).parent / "workloads"


def start(host, python, name, *arguments):
    program = host.start(python, WORKLOADS / name, *arguments, env={"PYTHONPATH": host.folder})
    return program.wait_for_line("ready")
