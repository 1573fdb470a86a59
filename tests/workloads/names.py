# coding: utf-8
"""Functions and files with names of every width of string, and with characters that mean harm."""

import sys

import truth

FUNCTIONS = ["größe", "计算总额", "𠮷_total", "long_" * 40] if sys.version_info[0] == 3 else []
FILES = [
    "café.py",
    "帐目/总额.py",
    "🔥.py",
    "a;b.py",
    "two\nlines.py",
    "</script><b>.py",
    "\x1b[31mred.py",
    'say "hi"\\.py',
    "with space (1).py",
    "deep/" * 60 + "file.py",
]


def run(function, file):
    source = "def {0}():\n    truth.work(0.015)\n{0}()".format(function)
    eval(compile(source, file, "exec"), {"truth": truth})


for function in FUNCTIONS:
    run(function, "plain.py")
for file in FILES:
    run("plain", file)
