"""A descriptor, two entries, and the object that both of them point to."""

import struct
import subprocess
import sys
from pathlib import Path

seed = Path(sys.argv[1], "memory")
source = b"int first(int n) { return n * n; } int second(int n) { return first(n) + 1; }"
subprocess.run(["cc", "-c", "-xc", "-", "-o", seed], input=source, check=True)
addresses = ["--change-section-address=.text=0x100", "--change-section-address=.eh_frame=0x200"]
subprocess.run(["objcopy", *addresses, seed], check=True)
image = seed.read_bytes()

descriptor = struct.pack("<IIQQ", 1, 1, 24, 24)
entries = struct.pack("<8Q", 56, 0, 88, len(image), 0, 24, 88, len(image))
seed.write_bytes(descriptor + entries + image)
