"""Lines as brood, py-spy, gProfiler and perf write them."""

import sys
from pathlib import Path

TEXT = (
    '# {"containers": []}\r\n'
    "app;[truncated];<module> (a/b.py:9);dgemm (libblas.so);read_[k] 3\n"
    ";python;get (/x/api.py:7 [requests==2.0])_[p];sum_[pn] 12\n\n"
    " 5\n"
    "计算🔥\t18446744073"
)
for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
    Path(sys.argv[1], encoding).write_bytes(TEXT.encode(encoding))
