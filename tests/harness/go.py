"""Go's pprof, the real reader of the stored format, and Go programs, which write it too."""

import os
import subprocess

from harness.beds import BEDS, require, require_command


def go(*arguments, **options):
    command = [require_command("go"), *arguments]
    require((BEDS / "pprof").is_dir(), "Go's pprof, compiled")
    environment = os.environ | {"GOCACHE": str(BEDS / "pprof"), "GOTOOLCHAIN": "local"}
    return subprocess.run(command, env=environment, capture_output=True, check=True, **options)


def go_pprof(*arguments):
    result = go("tool", "pprof", *arguments, text=True)
    assert result.stderr == ""
    return result.stdout


def go_run(source, folder):
    """What the program writes."""
    (folder / "main.go").write_text(source)
    return go("run", "main.go", cwd=folder).stdout
