"""generated.py name|file|lines: compiles, runs and frees functions that differ only in that."""

import gc
import sys

import truth

FUNCTIONS = 80
FREED_ONLY_BY_THE_COLLECTOR = "t" in getattr(sys, "abiflags", "")


def run(name="f000", file="g000.py", blank_lines=0):
    if FREED_ONLY_BY_THE_COLLECTOR:
        gc.collect()
    source = "def %s():\n%s    truth.work(0.002)" % (name, "\n" * blank_lines)
    scope = {"truth": truth}
    eval(compile(source, file, "exec"), scope)
    function = scope.pop(name)
    function()
    return id(function.__code__)


variants = {
    "name": lambda n: run(name="f%03d" % n),
    "file": lambda n: run(file="g%03d.py" % n),
    "lines": lambda n: run(blank_lines=n),
}
addresses = [variants[sys.argv[1]](n) for n in range(FUNCTIONS)]
truth.report(functions=len(addresses), addresses=len(set(addresses)))
