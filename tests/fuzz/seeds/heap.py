"""For each interpreter and each reader, lists of changes that are as long as they may be."""

import random
import sys
from pathlib import Path

generator = random.Random(1)
for image in range(8):
    Path(sys.argv[1], f"changes-{image}").write_bytes(bytes([image]) + generator.randbytes(90))
