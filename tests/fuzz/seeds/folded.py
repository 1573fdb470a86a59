"""Lines as brood, py-spy, gProfiler, perf, Austin and Python write them."""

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

OTHERS = {
    "austin": "# austin: 3.7.0\n# interval: 100\n# mode: full\n\n"
    "P7;T0:8;:INVALID:;a.py:f:1;a.py:g;L2;native@7f:h:3;kernel:read:0;:GC: 150,1,-4096\n"
    "# duration: 200\n",
    "austin-1": "Process 7;Thread 7f0000000000;f (a.py);L1 150 4 -8\n",
    "python": "tid:7;<task>:Task-1:0;a.py:f:-1;<native>;py::f:/a.py;<GC> 3\n",
}
for name, text in OTHERS.items():
    Path(sys.argv[1], name).write_text(text)
