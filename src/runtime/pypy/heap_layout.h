/* The types and fields of the objects through which thread names and tasks are found. */
#pragma once

#include "runtime/pypy/rpython.h"

enum heap_type {
	TYPE_OTHER,
	TYPE_STRING, /* RPython's own */
	TYPE_TEXT,
	TYPE_BYTES,
	TYPE_INT,
	TYPE_SYS,
	TYPE_DICT,
	TYPE_MODULE_DICT,
	TYPE_CELL,	/* holds a global that has been assigned more than once */
	TYPE_INSTANCE,	/* of a class that is written in Python */
	TYPE_ATTRIBUTE, /* a link in the map that says where an instance has its attributes */
	TYPE_DEVOLVED,	/* the end of the map of one that has moved them to a dictionary */

	/* From here on, only tasks need them. */
	TYPE_UNBOXED, /* an attribute that is kept as a bare number */
	TYPE_NONE,
	TYPE_LIST,
	TYPE_SET,
	TYPE_PAIR,
	TYPE_WEAKREF,
	TYPE_LOCAL,	 /* an instance of a subclass of threading.local */
	TYPE_ATTRIBUTES, /* what one of those has for each thread */
	TYPE_COROUTINE,
	TYPE_GENERATOR,
	TYPE_WRAPPER, /* what a coroutine's __await__() returns */
	TYPE_ASYNC_GENERATOR,
	TYPE_ASEND,
	TYPE_ATHROW,
	TYPE_FRAME,
	TYPE_COUNT,
};

enum heap_field {
	TEXT_UTF8,
	BYTES_VALUE,
	INT_VALUE,
	MODULE_DICT,
	DICT_STORAGE,
	CELL_VALUE,
	INSTANCE_FIRST, /* of a few values. If there are more, the last is an array of the rest */
	INSTANCE_MAP,	/* follows them */
	ATTRIBUTE_BACK,
	ATTRIBUTE_NAME,
	ATTRIBUTE_INDEX,

	/* From here on, only tasks need them. */
	UNBOXED_INDEX,
	LIST_STORAGE,
	SET_STORAGE,
	PAIR_FIRST,
	PAIR_SECOND,
	WEAKREF_LINK,
	LOCAL_DICTS,
	ATTRIBUTES_MAP,
	ATTRIBUTES_STORAGE,
	GENERATOR_FRAME,
	WRAPPER_COROUTINE,
	ASEND_GENERATOR,
	FRAME_CODE,
	FRAME_INSTRUCTION,
	FRAME_LOCALS,
	FRAME_DELEGATE,
	FIELD_COUNT,
};

/* An RPython dictionary, which keeps its entries in order in one array. */
enum {
	RPYTHON_DICT_USED = 16,
	RPYTHON_DICT_ENTRIES = 48,
};

/* An entry of the collector's table of types. */
enum {
	RPYTHON_TYPE_IS_ARRAY = 0x10000, /* among the flags that it starts with */
	RPYTHON_TYPE_POINTERS = 24,	 /* an array of the offsets of its references */
	RPYTHON_TYPE_ITEM_SIZE = 32,
};

/* Addresses are as the file counts them. */
struct heap_layout {
	uint64_t table;
	uint64_t sys; /* the module; 0 if nothing can be read */
	bool has_tasks;
	uint32_t types[TYPE_COUNT];
	uint16_t fields[FIELD_COUNT];
};

void heap_layout_derive(const struct rpython *program, struct heap_layout *layout);
