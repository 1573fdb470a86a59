/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the frame walker knows of a PyPy build. */
#pragma once

#include <linux/types.h>

/* Code objects are numbered in these steps. */
#define PYPY_ID_STEP 4

/* Of a function's name, and of its file's. */
#define PYPY_TEXT_MAX 1024

/* What every RPython program has alike. An object starts with the 32 bits of its type. */
enum {
	RPYTHON_ARRAY_LENGTH = 8,
	RPYTHON_ARRAY_ITEMS = 16,
	RPYTHON_LIST_LENGTH = 8,
	RPYTHON_LIST_ARRAY = 16,
	RPYTHON_STRING_LENGTH = 16,
	RPYTHON_STRING_BYTES = 24,
	RPYTHON_WEAK_TARGET = 8,
	RPYTHON_THREAD_NEXT = 24,
};

/* One interpreter file. Addresses are as the file counts them, and fields are offsets in bytes. */
struct pypy {
	__u64 header, end;  /* of all that is loaded */
	__u64 threads;	    /* the head of the ring of thread-local structs */
	__u64 gil;	    /* holds the ident of its holder */
	__u64 codemap;	    /* the head of the skip list of machine code */
	__u64 registry;	    /* has a weak reference to each code object */
	__u64 log_sections; /* a zero for each open section of its log; 0 if phases can't be told */

	/* Code up to this id is in the file, and samples call it `built_in_base + id`. */
	__u64 last_built_in, built_in_base;

	__u32 code_type, string_type;

	__u16 thread_id, thread_stack;
	__u16 registry_slots, registry_free;
	__u16 code_id, code_name, code_file, code_first_line, code_flags, code_hidden;
	__u16 unused[2];
};

_Static_assert(sizeof(struct pypy) == 104, "struct pypy must have no padding");
