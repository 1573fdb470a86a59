"""Lines as V8, the JVM and CPython write them."""

import sys
from pathlib import Path

Path(sys.argv[1], "map").write_text(
    "0 40 JS:~total /srv/shop.js:12:3\n"
    "0x0000000000000040 0x0000000000000020 void Cart.total(int)\n"
    "60 b py::total:/srv/shop.py\n"
    "20 30 LazyCompile:* node:internal/timers:5\n"
)
