"""The built-in rules, and a few of each kind with findings to match."""

import struct
import sys
from pathlib import Path

BUILTIN = Path(__file__).resolve().parents[3] / "src/runtime/labels/builtin.rules"
RULES = b"""trace_id context ['a b'][x*]._context span
route a.py:B.c d?[0] mount until=? blank=/
"""
TEXT, NUMBER, SPAN, MOVED = 0, 1, 2, 4


def finding(rule, step, frame, kind, width, contents):
    head = struct.pack("<BBBBB?H", rule, step, frame, kind, width, False, len(contents))
    return head + contents + bytes(-len(contents) % 8)


findings = [
    finding(0, 3, 0, SPAN, 30, struct.pack("<5I", 1, 2, 3, 4, 5)),
    finding(0, 3, 0, NUMBER, 30, struct.pack("<2I", 1, 2)),
    finding(1, 6, 1, TEXT, 2, (70 * "é").encode("utf-16-le")),
    finding(1, 6, 2, TEXT, 1, b"/api"),
    finding(1, 5, 3, MOVED, 0, b""),
]
Path(sys.argv[1], "builtin").write_bytes(BUILTIN.read_bytes())
for count in range(len(findings)):
    Path(sys.argv[1], f"found-{count}").write_bytes(RULES + b"\0" + b"".join(findings[: count + 1]))
