"""Each form of a line, in both encodings."""

import sys
from pathlib import Path

TEXT = """\ufeff[brood]\r
# a comment
max-size = 1.5GiB ; another
FORMATS: “folded, html”
--pids='1, 2'
python_only
keep\u00a0= 7d
"""

for encoding in ("utf-8", "utf-16"):
    Path(sys.argv[1], encoding).write_bytes(TEXT.encode(encoding))
