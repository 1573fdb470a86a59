"""Small libraries: with DWARF 4 and 5, and stripped with a debuglink and MiniDebugInfo."""

import lzma
import subprocess
import sys
from pathlib import Path

SOURCE = b"""
int elsewhere(int);
static inline int inner(int n) { return elsewhere(n) * elsewhere(n + 1); }
__attribute__((noinline)) static int hidden(int n) { return inner(n) + inner(n * 3); }
int outer(int n) { return hidden(n) + 1; }
"""
SMALL = ["-O2", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,max-page-size=16"]

corpus = Path(sys.argv[1])
for version in 4, 5:
    command = ["cc", *SMALL, f"-gdwarf-{version}", "-xc", "-", "-o", corpus / f"dwarf{version}"]
    subprocess.run(command, input=SOURCE, check=True)

whole, packed = corpus / "dwarf5", corpus / "packed"
packed.write_bytes(lzma.compress(whole.read_bytes(), preset=0))
additions = [f"--add-gnu-debuglink={whole}", f"--add-section=.gnu_debugdata={packed}"]
subprocess.run(["objcopy", "--strip-all", *additions, whole, corpus / "stripped"], check=True)
packed.unlink()
