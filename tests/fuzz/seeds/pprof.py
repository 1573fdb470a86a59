"""A profile with each kind of frame and label, packed and not; and one with times."""

import gzip
import sys
from pathlib import Path

DATA = Path(__file__).parents[2] / "data"
packed = (DATA / "format-1.pb.gz").read_bytes()
Path(sys.argv[1], "packed").write_bytes(packed)
Path(sys.argv[1], "plain").write_bytes(gzip.decompress(packed))
Path(sys.argv[1], "times").write_bytes(
    gzip.decompress((DATA / "format-1-times.pb.gz").read_bytes())
)
