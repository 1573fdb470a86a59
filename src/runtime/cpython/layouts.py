#!/usr/bin/env python3
"""Writes layouts.inc, or the file that is named: the numbers that layouts.txt asks for.

Each comes from compiling against the headers of a version in tests/conda.txt, as they are and again
with the macro of that version's other kind of build. Some structs hold mutexes, so all is done
again with the wider ones that glibc has on some architectures. Versions that are missing are
installed first.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
CONDA = Path(os.environ.get("BROOD_TESTBEDS", "/var/cache/brood-tests"), "conda")

ABSENT = "CPYTHON_ABSENT"
WIDE_MUTEX = 48

Column = dict[tuple[str, str], str]  # by table and field

PROBE = """
#ifdef WIDE_MUTEX
#include <pyconfig.h>
#include <pthread.h>
typedef struct { _Alignas(8) char bytes[WIDE_MUTEX]; } wide_mutex;
#define pthread_mutex_t wide_mutex
#endif
#include <Python.h>
#include <frameobject.h>
#include <opcode.h>
#include <stddef.h>
#include <structmember.h>
#include <cpython.h>
#if PY_VERSION_HEX >= 0x03080000
#include <pycore_context.h>
#include <pycore_hamt.h>
#include <pycore_pystate.h>
#elif PY_VERSION_HEX >= 0x03070000
#include <internal/pystate.h>
#endif
#if PY_VERSION_HEX >= 0x03090000
#include <pycore_interp.h>
#include <pycore_runtime.h>
#endif
#if PY_VERSION_HEX >= 0x030b0000
#include <pycore_dict.h>
#include <pycore_frame.h>
#include <pycore_object.h>
#else
#include <longintrepr.h>
#endif
#if PY_VERSION_HEX >= 0x030d0000
#include <pycore_genobject.h>
#include <pycore_tstate.h>
#endif
#if PY_VERSION_HEX >= 0x030e0000
#include <pycore_interpframe_structs.h>
#endif
#if PY_VERSION_HEX >= 0x03060000 && PY_VERSION_HEX < 0x030b0000
/* These versions, which no longer change, don't install the header that has the two. */
struct _dictkeysobject { Py_ssize_t refcount, dk_size, lookup, usable, dk_nentries, dk_indices; };
typedef struct { Py_hash_t me_hash; PyObject *me_key, *me_value; } PyDictKeyEntry;
#endif
/* The lowest bit of a bit field. */
#define MASK(type, word, member) ({ \\
    type object = {0}; unsigned bits; object.word.member = 1; \\
    memcpy(&bits, &object.word, sizeof(bits)); bits; })
/* The number of that bit in the whole struct. */
#define BIT(type, member) ({ \\
    union { type object; unsigned char bytes[sizeof(type)]; } all = {.bytes = {0}}; int i = 0; \\
    all.object.member = 1; while (!all.bytes[i]) i++; 8 * i + __builtin_ctz(all.bytes[i]); })
/* How far before an object a function of the headers finds something. */
#define BEFORE(find) ({ \\
    PyTypeObject type = {.tp_flags = Py_TPFLAGS_MANAGED_DICT}; PyObject object[8] = {0}; \\
    object[7].ob_type = &type; (char *)&object[7] - (char *)find(&object[7]); })
#define SHOW(n) ((n) == CPYTHON_ABSENT ? puts("NA") : printf("%ld\\n", (long)(n)));
"""


class Build(NamedTuple):
    major: int
    minor: int
    kind: str  # "t" is free-threaded, and "r" traces references

    @staticmethod
    def named(name: str) -> "Build":
        major, minor, kind = re.findall(r"(\d+)\.(\d+)(\w?)", name)[0]
        return Build(int(major), int(minor), kind)

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}{self.kind}"


# Up to 3.12, tracing references adds two pointers to every object, and a debug build up to 3.7
# always does.
MACROS = {"": [], "t": ["-DPy_GIL_DISABLED=1"], "r": ["-DPy_TRACE_REFS=1"]}


def expressions(build: Build) -> Column:
    found: Column = {}
    struct = field = ""
    for line in re.findall(r"^[^#\n].*", (HERE / "layouts.txt").read_text(), re.MULTILINE):
        if line.startswith("["):
            struct = line.strip("[]")
            continue
        name, first, expression, *published = re.split(" {2,}", line)
        field, since = f"{struct}.{name}" if name else field, Build.named(first)
        found.setdefault(("defaults", field), ABSENT)
        if build[:2] >= since[:2] and since.kind in ("", build.kind):
            found["defaults", field] = ABSENT if expression == "-" else expression
            found.pop(("published", field), None)
            if published and build[:2] >= (3, 13):
                found["published", field] = f"_Py_DebugOffsets.{published[0]}"
    member = re.compile(r"^([\w ]+)\.([\w.]+)")
    return {key: member.sub(r"offsetof(\1, \2)", text) for key, text in found.items()}


def evaluate(build: Build, *macros: str) -> Column:
    asked, version = expressions(build), f"{build.major}.{build.minor}"
    if not (CONDA / version).exists():
        subprocess.run([PROJECT / "scripts/set-up-testbeds", "conda"], check=True)
    (include,) = (CONDA / version / "include").glob(f"python{version}*")
    folders = [include, include / "internal", include / "internal/mimalloc", PROJECT / "include"]
    options = ["-w", "-DPy_BUILD_CORE", *MACROS[build.kind], *(f"-I{each}" for each in folders)]
    body = "".join(f"SHOW({text})\n" for text in asked.values())
    with tempfile.TemporaryDirectory() as folder:
        program, source = f"{folder}/probe", f"{PROBE}int main(void) {{\n{body}}}"
        subprocess.run(
            ["cc", *options, *macros, "-xc", "-", "-o", program], input=source.encode(), check=True
        )
        return dict(zip(asked, subprocess.check_output(program, text=True).split(), strict=True))


def with_wide_mutexes(build: Build, usual: Column) -> Column:
    """The defaults that differ."""
    wide = evaluate(build, f"-DWIDE_MUTEX={WIDE_MUTEX}")
    return {
        ("wide_mutexes", field): value
        for (name, field), value in wide.items()
        if name == "defaults" and value != usual[name, field]
    }


def table(name: str, columns: dict[Build, Column]) -> list[str]:
    fields = dict.fromkeys(key for column in columns.values() for key in column if key[0] == name)
    lines = [f"\nstatic const struct row {name}[] = {{"]
    lines.append("/*" + " " * 33 + "".join(f"{build!s:>5} " for build in columns) + "*/")
    for key in fields:
        values = ",".join(f"{column.get(key, 'NA'):>5}" for column in columns.values())
        lines.append(f"ROW({key[1] + ',':31}{values}),")
    return [*lines, "};"]


def main() -> None:
    names = re.findall(r"^\d+\.\d+(?=\s)", (PROJECT / "tests/conda.txt").read_text(), re.MULTILINE)
    usual = sorted(map(Build.named, names))
    others = [build._replace(kind="t" if build[:2] >= (3, 13) else "r") for build in usual]
    columns = {build: evaluate(build) for build in usual + others}
    for build, column in columns.items():
        column |= with_wide_mutexes(build, column)
    lines = [
        "/* Generated by layouts.py. A build marked t is free-threaded; r traces references. */",
        f'#define SUPPORTED_VERSIONS "{usual[0]} and {usual[1]} to {usual[-1]}"',
        f"#define WIDE_MUTEX {WIDE_MUTEX}",
        "\nstatic const struct cpython_version columns[] = {",
        *(f"\t{{{b.major}, {b.minor}, {str(b.kind == 't').lower()}}}," for b in columns),
        "};",
        *table("defaults", columns),
        *table("wide_mutexes", columns),
        *table("published", columns),
    ]
    Path(sys.argv[1] if sys.argv[1:] else HERE / "layouts.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
