"""usage: renaming.py FILE:FUNCTION [-m] PROGRAM... Runs that, as a release with another name."""

import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType

file, function = sys.argv[1].split(":")
get_code = SourceFileLoader.get_code


def renamed(code):
    parts = tuple(renamed(each) if type(each) is CodeType else each for each in code.co_consts)
    if code.co_name != function:
        return code.replace(co_consts=parts)
    return code.replace(co_consts=parts, co_name="renamed", co_qualname="renamed")


def get_renamed_code(loader, name):
    code = get_code(loader, name)
    return renamed(code) if code.co_filename.endswith(file) else code


SourceFileLoader.get_code = get_renamed_code
is_module = sys.argv[2] == "-m"
del sys.argv[: 2 + is_module]
(runpy.run_module if is_module else runpy.run_path)(sys.argv[0], run_name="__main__")
