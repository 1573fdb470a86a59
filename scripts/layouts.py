#!/usr/bin/env python3
"""Prints src/runtime/cpython/layouts.inc: where CPython keeps what brood reads.

    scripts/layouts.py PYTHON... > src/runtime/cpython/layouts.inc

Give it one ordinary build of each version, with its headers. Every number comes from compiling
against those, as they are and again with the macros of the other builds of that version.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

Version = tuple[int, int]
RowMaker = Callable[[Version, str, list[str]], list[str]]

ABSENT = "CPYTHON_ABSENT"

# Fields of struct cpython_layout that 3.13 and later publish, and their names in _Py_DebugOffsets.
PUBLISHED = {
    "runtime_interpreters": "runtime_state.interpreters_head",
    "interpreter_next": "interpreter_state.next",
    "interpreter_threads": "interpreter_state.threads_head",
    "interpreter_gil": "interpreter_state.ceval_gil",
    "interpreter_gc": "interpreter_state.gc",
    "gc_collecting": "gc.collecting",
    "gc_frame": "gc.frame",
    "thread_status": "thread_state.status",
    "thread_next": "thread_state.next",
    "thread_id": "thread_state.thread_id",
    "thread_frame": "thread_state.current_frame",
    "frame_previous": "interpreter_frame.previous",
    "frame_code": "interpreter_frame.executable",
    "frame_instruction": "interpreter_frame.instr_ptr",
    "frame_owner": "interpreter_frame.owner",
    "frame_tlbc_index": "interpreter_frame.tlbc_index",
    "code_name": "code_object.qualname",
    "code_file": "code_object.filename",
    "code_lines": "code_object.linetable",
    "code_first_line": "code_object.firstlineno",
    "code_bytecode": "code_object.co_code_adaptive",
    "code_tlbc": "code_object.co_tlbc",
    "object_type": "pyobject.ob_type",
    "type_name": "type_object.tp_name",
    "bytes_size": "bytes_object.ob_size",
    "bytes_data": "bytes_object.ob_sval",
    "str_length": "unicode_object.length",
    "str_state": "unicode_object.state",
    "str_ascii_data": "unicode_object.asciiobject_size",
}

HEADERS = """
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#if PY_VERSION_HEX >= 0x03080000
#include <internal/pycore_pystate.h>
#elif PY_VERSION_HEX >= 0x03070000
#include <internal/pystate.h>
#endif
#if PY_VERSION_HEX >= 0x03090000
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#endif
#if PY_VERSION_HEX >= 0x030b0000
#include <internal/pycore_frame.h>
#endif
#if PY_VERSION_HEX >= 0x030e0000
#include <internal/pycore_interpframe_structs.h>
#endif
#define STATUS_MASK(member) ({ \\
    PyThreadState state = {0}; unsigned bits; state._status.member = 1; \\
    memcpy(&bits, &state._status, sizeof(bits)); bits; })
#define BIT_OF(member) ({ \\
    PyASCIIObject text = {0}; unsigned bits; text.state.member = 1; \\
    memcpy(&bits, &text.state, sizeof(bits)); __builtin_ctz(bits); })
"""


def offset(struct: str, member: str, present: bool = True) -> str:
    return f"offsetof({struct}, {member})" if present else ABSENT


def line_format(version: Version) -> str:
    if version >= (3, 11):
        return "CPYTHON_LINES_LOCATIONS"
    if version == (3, 10):
        return "CPYTHON_LINES_RANGES"
    return "CPYTHON_LINES_SIGNED" if version >= (3, 6) else "CPYTHON_LINES_UNSIGNED"


def thread_fields(version: Version) -> dict[str, str]:
    cframe = (3, 11) <= version <= (3, 12)
    frame = "cframe" if cframe else "current_frame" if version >= (3, 13) else "frame"
    threads = "threads.head" if version >= (3, 11) else "tstate_head"
    return {
        "runtime_interpreters": offset("_PyRuntimeState", "interpreters.head", version >= (3, 7)),
        "interpreter_next": offset("PyInterpreterState", "next"),
        "interpreter_threads": offset("PyInterpreterState", threads),
        "thread_next": offset("PyThreadState", "next"),
        "thread_id": offset("PyThreadState", "thread_id"),
        "thread_serial": offset("PyThreadState", "id", version >= (3, 7)),
        "thread_started": offset("PyThreadState", "gilstate_counter", version <= (3, 11)),
        "thread_frame": offset("PyThreadState", frame),
        # After a fork, 2.7 keeps the states of the threads that the child doesn't have.
        "thread_cached": str(int(version >= (3, 0))),
        "cframe_frame": offset("_PyCFrame", "current_frame", cframe),
        "cframe_previous": offset("_PyCFrame", "previous", version == (3, 11)),
    }


def gil_fields(version: Version, free_threaded: bool) -> dict[str, str]:
    runtime, thread = "_PyRuntimeState", "PyThreadState"
    if version >= (3, 14):
        held, mask = "holds_gil", "1"
    else:
        held, mask = "_status", f"STATUS_MASK({'holds_gil' if version == (3, 13) else 'active'})"
    # What lies before the GIL in the runtime changed between releases of 3.7 and 3.8.
    whole = (3, 7) <= version <= (3, 8)
    struct = runtime if whole else "struct _gil_runtime_state"
    return {
        "runtime_current": offset(runtime, "gilstate.tstate_current", (3, 7) <= version <= (3, 11)),
        "runtime_gil": "0" if whole else offset(runtime, "ceval.gil", (3, 9) <= version <= (3, 11)),
        "gil_size": f"sizeof({struct})" if version >= (3, 7) else ABSENT,
        "interpreter_gil": offset("PyInterpreterState", "ceval.gil", version >= (3, 12)),
        "thread_gil": offset(thread, held, version >= (3, 12)),
        "thread_gil_mask": mask if version >= (3, 12) else ABSENT,
        "thread_status": offset(thread, "_status", free_threaded),
        "thread_attached_mask": "STATUS_MASK(active)" if free_threaded else ABSENT,
    }


def collector_fields(version: Version, free_threaded: bool) -> dict[str, str]:
    interpreter, gc = "PyInterpreterState", "struct _gc_runtime_state"
    return {
        "interpreter_gc": offset(interpreter, "gc", version >= (3, 9)),
        "interpreter_stopper": offset(interpreter, "stoptheworld.requester", free_threaded),
        "gc_collecting": offset(gc, "collecting", version >= (3, 9)),
        "gc_frame": offset(gc, "frame", version >= (3, 15)),
    }


def frame_fields(version: Version, tlbc: bool) -> dict[str, str]:
    if version >= (3, 13):
        struct, members = "_PyInterpreterFrame", ("previous", "f_executable", "instr_ptr")
    elif version >= (3, 11):
        struct, members = "_PyInterpreterFrame", ("previous", "f_code", "prev_instr")
    else:
        struct, members = "PyFrameObject", ("f_back", "f_code", "f_lasti")
    owner = "FRAME_OWNED_BY_INTERPRETER" if version >= (3, 14) else "FRAME_OWNED_BY_CSTACK"
    return {
        "frame_previous": offset(struct, members[0]),
        "frame_code": offset(struct, members[1]),
        "frame_instruction": offset(struct, members[2]),
        "frame_lasti_unit": "0" if version >= (3, 11) else "2" if version == (3, 10) else "1",
        "frame_is_entry": offset(struct, "is_entry", version == (3, 11)),
        "frame_owner": offset(struct, "owner", version >= (3, 12)),
        "frame_entry_owner": owner if version >= (3, 12) else ABSENT,
        "frame_tlbc_index": offset(struct, "tlbc_index", tlbc),
    }


def object_fields(version: Version, tlbc: bool) -> dict[str, str]:
    code, unicode = "PyCodeObject", version >= (3, 0)
    return {
        "code_name": offset(code, "co_qualname" if version >= (3, 11) else "co_name"),
        "code_file": offset(code, "co_filename"),
        "code_lines": offset(code, "co_linetable" if version >= (3, 10) else "co_lnotab"),
        "code_line_format": line_format(version),
        "code_first_line": offset(code, "co_firstlineno"),
        "code_version": offset(code, "co_version", version >= (3, 12)),
        "code_bytecode": offset(code, "co_code_adaptive", version >= (3, 11)),
        "code_tlbc": offset(code, "co_tlbc", tlbc),
        "tlbc_entries": offset("_PyCodeArray", "entries", tlbc),
        "object_type": offset("PyObject", "ob_type"),
        "type_name": offset("PyTypeObject", "tp_name"),
        "type_basic_size": offset("PyTypeObject", "tp_basicsize"),
        "bytes_size": offset("PyVarObject", "ob_size"),
        "bytes_data": offset("PyBytesObject", "ob_sval"),
        "str_length": offset("PyASCIIObject", "length", unicode),
        "str_state": offset("PyASCIIObject", "state", unicode),
        "str_kind_shift": "BIT_OF(kind)" if unicode else ABSENT,
        "str_ascii_data": "sizeof(PyASCIIObject)" if unicode else ABSENT,
        "str_compact_data": "sizeof(PyCompactUnicodeObject)" if unicode else ABSENT,
    }


def evaluate(
    include: str, macros: list[str], expressions: dict[str, str], headers: str = HEADERS
) -> dict[str, str]:
    """The value of each C expression. brood's own constants stay as they are."""
    asked = {name: text for name, text in expressions.items() if not text.startswith("CPYTHON_")}
    body = "".join(f'printf("%ld\\n", (long)({text}));\n' for text in asked.values())
    folders = [f"-I{include}{part}" for part in ("", "/internal", "/internal/mimalloc")]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "probe")
        subprocess.run(
            ["cc", "-w", "-DPy_BUILD_CORE", *macros, *folders, "-xc", "-", "-o", str(program)],
            input=f"{headers}int main(void) {{ {body} return 0; }}",
            text=True,
            check=True,
        )
        values = subprocess.check_output([program], text=True).split()
    return expressions | dict(zip(asked, values, strict=True))


def initializer(name: str, fields: dict[str, str]) -> list[str]:
    lines = [f"\t.{name} = {{", "\t\t"]
    for field, value in fields.items():
        item = f".{field} = {value}, "
        if len((lines[-1] + item).expandtabs()) > 100:
            lines.append("\t\t")
        lines[-1] += item
    return [line.rstrip() for line in lines] + ["\t},"]


def row(version: Version, include: str, macros: list[str]) -> list[str]:
    free_threaded = "-DPy_GIL_DISABLED=1" in macros
    tlbc = free_threaded and version >= (3, 14)
    fields = thread_fields(version) | frame_fields(version, tlbc) | object_fields(version, tlbc)
    fields |= gil_fields(version, free_threaded) | collector_fields(version, free_threaded)
    size = fields["code_bytecode"] if version >= (3, 11) else "sizeof(PyCodeObject)"
    published = {
        f"published {name}": offset("_Py_DebugOffsets", member)
        for name, member in PUBLISHED.items()
        if version >= (3, 13) and fields[name] != ABSENT
    }
    values = evaluate(include, macros, fields | published | {"size": size})

    lines = [
        "{" + "".join(f" /* {macro} */" for macro in macros),
        f"\t.major = {version[0]}, .minor = {version[1]}, "
        f".free_threaded = {str(free_threaded).lower()}, .code_basic_size = {values['size']},",
        *initializer("layout", {name: values[name] for name in fields}),
    ]
    if published:
        lines += initializer("published", {name.split()[1]: values[name] for name in published})
    return [*lines, "},"]


def ask(python: str) -> tuple[Version, str]:
    question = (
        "import sys, sysconfig\n"
        "print('%d %d ' % sys.version_info[:2] + sysconfig.get_paths()['include'])"
    )
    answer = subprocess.check_output([python, "-c", question], text=True)
    major, minor, include = answer.rstrip("\n").split(" ", 2)
    return (int(major), int(minor)), include


def print_rows(make_row: RowMaker, usage: str | None) -> None:
    """Two rows for each interpreter on the command line: its own build's, and the other kind's."""
    if len(sys.argv) < 2:
        sys.exit(usage)
    print(f"/* Generated by scripts/{Path(sys.argv[0]).name} from the interpreters' headers. */")
    for version, include in sorted(map(ask, sys.argv[1:])):
        # Up to 3.12, tracing references adds two pointers to every object, and a debug build up
        # to 3.7 always does.
        other = "-DPy_GIL_DISABLED=1" if version >= (3, 13) else "-DPy_TRACE_REFS=1"
        for macros in ([], [other]):
            print("\n".join(make_row(version, include, macros)))


if __name__ == "__main__":
    print_rows(row, __doc__)
