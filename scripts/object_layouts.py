#!/usr/bin/env python3
"""Prints src/runtime/cpython/object_layouts.inc: the layouts of containers and coroutines.

    scripts/object_layouts.py PYTHON... > src/runtime/cpython/object_layouts.inc

It takes the same interpreters as layouts.py, which covers what the kernel reads.
"""

from layouts import ABSENT, HEADERS, Version, evaluate, initializer, offset, print_rows

# Fields of struct object_layout that 3.13 and later publish, and their names in _Py_DebugOffsets.
PUBLISHED = {
    "interpreter_modules": "interpreter_state.imports_modules",
    "thread_size": "thread_state.size",
    "type_flags": "type_object.tp_flags",
    "dict_keys": "dict_object.ma_keys",
    "dict_values": "dict_object.ma_values",
    "list_items": "list_object.ob_item",
    "int_digits": "long_object.ob_digit",
    "frame_locals": "interpreter_frame.localsplus",
}

MORE_HEADERS = """
#include <opcode.h>
#if PY_VERSION_HEX < 0x030b0000
#include <longintrepr.h>
#else
#include <internal/pycore_dict.h>
#include <internal/pycore_object.h>
#endif
#if PY_VERSION_HEX >= 0x030d0000
#include <internal/pycore_genobject.h>
#include <internal/pycore_tstate.h>
#endif
#if PY_VERSION_HEX >= 0x03060000 && PY_VERSION_HEX < 0x030b0000
/* These versions, which no longer change, don't install the header that has the two. */
struct _dictkeysobject { Py_ssize_t refcount, dk_size, lookup, usable, dk_nentries, dk_indices; };
typedef struct { Py_hash_t me_hash; PyObject *me_key, *me_value; } PyDictKeyEntry;
#endif
/* How far before an object a function of the headers finds something. */
#define BEFORE(find) ({ \\
    PyTypeObject type = {.tp_flags = Py_TPFLAGS_MANAGED_DICT}; PyObject object[8] = {0}; \\
    object[7].ob_type = &type; (char *)&object[7] - (char *)find(&object[7]); })
"""


def either(present: bool, expression: str) -> str:
    return expression if present else ABSENT


def dict_fields(version: Version) -> dict[str, str]:
    keys, compact, sparse = "PyDictKeysObject", version >= (3, 11), version < (3, 0)
    entry = "PyDictEntry" if sparse else "PyDictKeyEntry"
    return {
        "dict_mask": offset("PyDictObject", "ma_mask", sparse),
        "dict_keys": offset("PyDictObject", "ma_table" if sparse else "ma_keys"),
        "dict_values": offset("PyDictObject", "ma_values", not sparse),
        "keys_slots": offset(keys, "dk_size", not sparse and not compact),
        "keys_log2_index_bytes": offset(keys, "dk_log2_index_bytes", compact),
        "keys_kind": offset(keys, "dk_kind", compact),
        "keys_count": offset(keys, "dk_nentries", not sparse),
        "keys_index": offset(keys, "dk_indices", not sparse),
        "entry_size": f"sizeof({entry})",
        "text_entry_size": either(compact, "sizeof(PyDictUnicodeEntry)"),
        "values_items": offset("PyDictValues", "values") if compact else "0",
        "values_valid": offset("PyDictValues", "valid", version >= (3, 13)),
    }


def instance_fields(version: Version) -> dict[str, str]:
    managed = version >= (3, 11)
    find_dict = "DictOrValuesPointer" if version == (3, 12) else "ManagedDictPointer"
    return {
        "type_flags": offset("PyTypeObject", "tp_flags"),
        "type_base": offset("PyTypeObject", "tp_base"),
        "type_dict_offset": offset("PyTypeObject", "tp_dictoffset"),
        "type_shared_keys": offset("PyHeapTypeObject", "ht_cached_keys", managed),
        "flag_managed_dict": "Py_TPFLAGS_MANAGED_DICT" if managed else "0",
        "flag_inline_values": "Py_TPFLAGS_INLINE_VALUES" if version >= (3, 13) else "0",
        "dict_before": either(managed, f"BEFORE(_PyObject_{find_dict})"),
        "values_before": either(version == (3, 11), "BEFORE(_PyObject_ValuesPointer)"),
    }


def object_fields(version: Version) -> dict[str, str]:
    modules = "imports.modules" if version >= (3, 12) else "modules"
    digits = "long_value.ob_digit" if version >= (3, 12) else "ob_digit"
    return {
        "interpreter_modules": offset("PyInterpreterState", modules),
        "object_size": "sizeof(PyObject)",
        "list_size": offset("PyVarObject", "ob_size"),
        "list_items": offset("PyListObject", "ob_item"),
        "set_mask": offset("PySetObject", "mask"),
        "set_table": offset("PySetObject", "table"),
        "set_entry_size": "sizeof(setentry)",
        "set_entry_key": offset("setentry", "key"),
        "weakref_object": offset("PyWeakReference", "wr_object"),
        "int_digits": offset("PyLongObject", digits),
        "int_digit_bits": "PyLong_SHIFT",
        "int_count_shift": "_PyLong_NON_SIZE_BITS" if version >= (3, 12) else "0",
    }


def past_thread(member: str, present: bool) -> str:
    return either(present, f"offsetof(_PyThreadStateImpl, {member}) - sizeof(PyThreadState)")


def task_fields(version: Version) -> dict[str, str]:
    old, listed = version == (3, 10), version >= (3, 14)
    frame = "PyFrameObject" if old else "_PyInterpreterFrame"
    top = "f_stackdepth" if old else "stackpointer" if listed else "stacktop"
    delegating = "FRAME_SUSPENDED_YIELD_FROM" if version >= (3, 13) else "FRAME_SUSPENDED"
    return {
        "thread_dict": offset("PyThreadState", "dict"),
        "thread_size": "sizeof(PyThreadState)",
        "thread_loop": past_thread("asyncio_running_loop", version >= (3, 13)),
        "thread_tasks": past_thread("asyncio_tasks_head", listed),
        "interpreter_tasks": offset("PyInterpreterState", "asyncio_tasks_head", listed),
        "generator_frame": offset("PyGenObject", "gi_frame" if old else "gi_iframe"),
        "generator_state": offset("PyGenObject", "gi_frame_state", not old),
        "frame_state": offset(frame, "f_state", old),
        "frame_locals": offset(frame, "f_localsplus" if old else "localsplus"),
        "frame_stack": offset(frame, "f_valuestack", old),
        "frame_stack_depth": offset(frame, top, not listed),
        "frame_stack_pointer": offset(frame, top, listed),
        # From 3.15 a slot for an index lies between an iterator and the top of the stack.
        "awaited_depth": "2" if version >= (3, 15) else "1",
        "code_bytes": offset("PyCodeObject", "co_code", old),
        "opcode_yield_from": either(old, "YIELD_FROM"),
        "state_created": "(uint8_t)FRAME_CREATED",
        "state_suspended": "(uint8_t)FRAME_SUSPENDED",
        "state_delegating": f"(uint8_t){delegating}",
        "state_executing": "(uint8_t)FRAME_EXECUTING",
        "state_cleared": "(uint8_t)FRAME_CLEARED",
    }


def row(version: Version, include: str, macros: list[str]) -> list[str]:
    fields = object_fields(version) | dict_fields(version) | instance_fields(version)
    if version >= (3, 10):
        fields |= task_fields(version)
    published = {
        f"published {name}": offset("_Py_DebugOffsets", member)
        for name, member in PUBLISHED.items()
        if version >= (3, 13)
    }
    asked = fields | published | {"type": offset("PyObject", "ob_type")}
    values = evaluate(include, macros, asked, HEADERS + MORE_HEADERS)

    lines = [
        "{" + "".join(f" /* {macro} */" for macro in macros),
        f"\t.major = {version[0]}, .minor = {version[1]}, .object_type = {values['type']},",
        *initializer("layout", {name: values[name] for name in fields}),
    ]
    if published:
        lines += initializer("published", {name.split()[1]: values[name] for name in published})
    return [*lines, "},"]


if __name__ == "__main__":
    print_rows(row, __doc__)
