#include "runtime/pypy/heap_layout.h"

#include <string.h>

#include "base/array.h"
#include "base/units.h"
#include "pypy.h"

#define STD "pypy.objspace.std."
#define INTERPRETER "pypy.interpreter."
#define GENERATOR INTERPRETER "generator."
#define INSTANCE INTERPRETER "typedef.W_ObjectObjectUserDictWeakrefable"
#define WEAKREF "pypy.module._weakref.interp__weakref."

#define DICT_FIELDS \
	" dicttable { num_live_items, num_ever_used_items, resize_counter, indexes, lookup_function_no, entries }"

/* Came with Python 3.7, which also made asyncio's set of tasks a global. */
#define SINCE_3_7 "inst_contextvar_context"

#define MAX_POINTERS 256
#define MAX_TRIES 64

static const char *const type_names[TYPE_COUNT] = {
	[TYPE_STRING] = "rpy_string",
	[TYPE_TEXT] = STD "unicodeobject.W_UnicodeObject",
	[TYPE_BYTES] = STD "bytesobject.W_BytesObject",
	[TYPE_INT] = STD "intobject.W_IntObject",
	[TYPE_SYS] = "pypy.module.sys.moduledef.Module",
	[TYPE_DICT] = STD "dictmultiobject.W_DictObject",
	[TYPE_MODULE_DICT] = STD "dictmultiobject.W_ModuleDictObject",
	[TYPE_CELL] = STD "typeobject.ObjectMutableCell",
	[TYPE_INSTANCE] = INSTANCE,
	[TYPE_ATTRIBUTE] = STD "mapdict.PlainAttribute",
	[TYPE_DEVOLVED] = STD "mapdict.DevolvedDictTerminator",
	[TYPE_UNBOXED] = STD "mapdict.UnboxedPlainAttribute",
	[TYPE_NONE] = STD "noneobject.W_NoneObject",
	[TYPE_LIST] = STD "listobject.W_ListObject",
	[TYPE_SET] = STD "setobject.W_SetObject",
	[TYPE_PAIR] = STD "specialisedtupleobject.W_SpecialisedTupleObject_oo",
	[TYPE_WEAKREF] = WEAKREF "W_Weakref",
	[TYPE_LOCAL] = INTERPRETER "typedef.LocalUser",
	[TYPE_ATTRIBUTES] = STD "mapdict.Object",
	[TYPE_COROUTINE] = GENERATOR "Coroutine",
	[TYPE_GENERATOR] = GENERATOR "GeneratorIterator",
	[TYPE_WRAPPER] = GENERATOR "CoroutineWrapper",
	[TYPE_ASYNC_GENERATOR] = GENERATOR "AsyncGenerator",
	[TYPE_ASEND] = GENERATOR "AsyncGenASend",
	[TYPE_ATHROW] = GENERATOR "AsyncGenAThrow",
	[TYPE_FRAME] = STD "frame.StdObjSpaceFrame",
};

static const struct field_source {
	const char *class, *name;
	const char *base; /* if that has any fields */
	bool is_number;
} field_sources[FIELD_COUNT] = {
	[TEXT_UTF8] = {STD "unicodeobject.W_UnicodeObject", .name = "inst__utf8"},
	[BYTES_VALUE] = {STD "bytesobject.W_BytesObject", .name = "inst__value"},
	[INT_VALUE] = {STD "intobject.W_IntObject", "inst_intval", .is_number = true},
	[MODULE_DICT] = {INTERPRETER "module.Module", .name = "inst_w_dict"},
	[DICT_STORAGE] = {STD "dictmultiobject.W_DictMultiObject", .name = "inst_dstorage"},
	[CELL_VALUE] = {STD "typeobject.ObjectMutableCell", .name = "inst_w_value"},
	[INSTANCE_FIRST] = {INSTANCE, .name = "inst__value0"},
	[INSTANCE_MAP] = {INSTANCE, .name = "inst_map"},
	[ATTRIBUTE_BACK] = {STD "mapdict.PlainAttribute", "inst_back",
			    .base = STD "mapdict.AbstractAttribute"},
	[ATTRIBUTE_NAME] = {STD "mapdict.PlainAttribute", "inst_name",
			    .base = STD "mapdict.AbstractAttribute"},
	[ATTRIBUTE_INDEX] = {STD "mapdict.PlainAttribute", "inst_storageindex",
			     STD "mapdict.AbstractAttribute", true},
	[UNBOXED_INDEX] = {STD "mapdict.UnboxedPlainAttribute", "inst_listindex",
			   STD "mapdict.PlainAttribute", true},
	[LIST_STORAGE] = {STD "listobject.W_ListObject", .name = "inst_lstorage"},
	[SET_STORAGE] = {STD "setobject.W_BaseSetObject", .name = "inst_sstorage"},
	[PAIR_FIRST] = {STD "specialisedtupleobject.W_SpecialisedTupleObject_oo",
			.name = "inst_value0"},
	[PAIR_SECOND] = {STD "specialisedtupleobject.W_SpecialisedTupleObject_oo",
			 .name = "inst_value1"},
	[WEAKREF_LINK] = {WEAKREF "W_WeakrefBase", .name = "inst_w_obj_weak"},
	[LOCAL_DICTS] = {"pypy.module.thread.os_local.Local", .name = "inst_dicts"},
	[ATTRIBUTES_MAP] = {STD "mapdict.Object", .name = "inst_map"},
	[ATTRIBUTES_STORAGE] = {STD "mapdict.Object", .name = "inst_storage"},
	[GENERATOR_FRAME] = {GENERATOR "GeneratorOrCoroutine", .name = "inst_frame"},
	[WRAPPER_COROUTINE] = {GENERATOR "CoroutineWrapper", .name = "inst_coroutine"},
	[ASEND_GENERATOR] = {GENERATOR "AsyncGenABase", .name = "inst_async_gen"},
	[FRAME_CODE] = {INTERPRETER "pyframe.PyFrame", .name = "inst_pycode"},
	[FRAME_INSTRUCTION] = {INTERPRETER "pyframe.PyFrame", "inst_last_instr", .is_number = true},
	[FRAME_LOCALS] = {INTERPRETER "pyframe.PyFrame", .name = "inst_locals_cells_stack_w"},
	[FRAME_DELEGATE] = {STD "frame.StdObjSpaceFrame", "inst_w_yielding_from",
			    .base = INTERPRETER "pyframe.PyFrame"},
};

static bool is_reference(const struct rpython *program, uint32_t type, uint16_t offset)
{
	uint64_t offsets = rpython_word(program, program->table + type + RPYTHON_TYPE_POINTERS);

	for (uint64_t i = 0; i < rpython_word(program, offsets) && i < MAX_POINTERS; i++)
		if (rpython_word(program, offsets + (i + 1) * WORD) == offset)
			return true;
	return false;
}

/* The listing gives only the order of fields, so the collector must agree on what lies there. */
static uint16_t derive_field(const struct rpython *program, const struct field_source *source)
{
	struct rpython_type type, base = {.size = WORD};
	uint16_t offset;

	if (!rpython_find_type(program, source->class, &type) ||
	    (source->base && !rpython_find_type(program, source->base, &base)))
		return 0;
	offset = rpython_field(&type, base.size, source->name);
	if (offset + WORD > type.size ||
	    is_reference(program, type.id, offset) == source->is_number)
		return 0;
	return offset;
}

/* There is one such object, but a few other words may look like its type. */
static uint64_t find_sys(const struct rpython *program, const struct heap_layout *layout)
{
	uint64_t sys = 0;

	for (int i = 0; i < MAX_TRIES; i++) {
		sys = rpython_next_object(program, layout->types[TYPE_SYS], sys);
		if (!sys ||
		    rpython_is_a(program, rpython_word(program, sys + layout->fields[MODULE_DICT]),
				 layout->types[TYPE_MODULE_DICT]))
			return sys;
	}
	return 0;
}

static bool has_all(const struct heap_layout *layout, enum heap_type types, enum heap_field fields)
{
	for (enum heap_type type = TYPE_OTHER + 1; type < types; type++)
		if (!layout->types[type])
			return false;
	for (enum heap_field field = 0; field < fields; field++)
		if (!layout->fields[field])
			return false;
	return true;
}

void heap_layout_derive(const struct rpython *program, struct heap_layout *layout)
{
	struct rpython_type found;

	*layout = (struct heap_layout){.table = program->table};
	for (enum heap_type type = TYPE_OTHER + 1; type < TYPE_COUNT; type++)
		if (rpython_find_type(program, type_names[type], &found))
			layout->types[type] = found.id;
	for (enum heap_field field = 0; field < FIELD_COUNT; field++)
		layout->fields[field] = derive_field(program, &field_sources[field]);

	if (has_all(layout, TYPE_UNBOXED, UNBOXED_INDEX) && strstr(program->listing, DICT_FIELDS) &&
	    layout->fields[INSTANCE_FIRST] < layout->fields[INSTANCE_MAP])
		layout->sys = find_sys(program, layout);
	layout->has_tasks = layout->sys && has_all(layout, TYPE_COUNT, FIELD_COUNT) &&
			    strstr(program->listing, SINCE_3_7);
}
