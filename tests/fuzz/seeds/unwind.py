"""Small libraries with each kind of unwind table, stopped at various instructions."""

import re
import struct
import subprocess
import sys
from pathlib import Path

FRAMES = Path(__file__).parents[2] / "native/unwind/workloads/awkward_x86_64.S"
STACK_START = 0x7000000
SMALL = ["-shared", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro,--build-id=none"]
DEBUG_FRAME = ".cfi_sections .debug_frame"

# One function that covers all the code. See struct header in src/native/unwind/go.c.
GO_TABLE = """
.section .gopclntab, "a"
1: .long 0xfffffff1, 0x08010000
   .quad 1, 0, 0x100, 2f - 1b, 0, 0, 2f - 1b, 3f - 1b
2: .byte 0, 2, 0x7f, 16, 0xff, 0x7f, 0, 0
3: .long 0, 16, 0x1000, 0
   .long 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0
"""

VARIANTS = {
    "indexed": ("", []),
    "unindexed": ("", ["-Wl,--no-eh-frame-hdr"]),
    "debug": (DEBUG_FRAME, []),
    "compressed": (DEBUG_FRAME, ["-Wl,--compress-debug-sections=zlib"]),
    "go": (DEBUG_FRAME + GO_TABLE, []),
}


def instructions(library):
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", library], text=True)
    return [(int(at, 16), name) for at, name in re.findall(r"^ +(\w+):\t(\w+)", listing, re.M)]


def main(corpus):
    for variant, (preamble, flags) in VARIANTS.items():
        source = f"{preamble}\n{FRAMES.read_text()}"
        command = ["cc", *SMALL, *flags, "-x", "assembler", "-", "-o", "library.so"]
        subprocess.run(command, input=source, text=True, check=True)
        image, code = Path("library.so").read_bytes(), instructions("library.so")

        returns = [at + 3 for at, name in code if name == "call"]
        stack = struct.pack("<48Q", *[returns[0], STACK_START + 256, returns[1] - 1] * 16)
        for pc, _ in code[::3]:
            registers = struct.pack("<17Q", *[STACK_START + 128] * 16, pc)
            (corpus / f"{variant}-{pc:x}").write_bytes(image + stack + registers)


main(Path(sys.argv[1]))
