"""A profile with each kind of frame and label, packed and not."""

import gzip
import sys
from pathlib import Path

packed = (Path(__file__).parents[2] / "data" / "format-1.pb.gz").read_bytes()
Path(sys.argv[1], "packed").write_bytes(packed)
Path(sys.argv[1], "plain").write_bytes(gzip.decompress(packed))
