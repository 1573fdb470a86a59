"""A list of one type, and the collector's table for it."""

import struct
import sys
from pathlib import Path

listing = b"member0    ?\nmember2    GcStruct code { super, inst_space, inst_id, inst_name }\n"
table = struct.pack("<9Q", 0, 0x58100001, 0, 16, 0, 0x58100002, 0, 24, 0)
Path(sys.argv[1], "types").write_bytes(listing.ljust(96, b"\0") + table)
