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

/* What a thread-local struct starts with while its thread uses it. */
#define RPYTHON_THREAD_READY 42

/* While the collector empties the nursery, an object that it has moved says so, and where to. */
#define RPYTHON_MOVED ((__u32)-42)

enum pypy_line_format {
	PYPY_LINES_NONE,
	PYPY_LINES_UNSIGNED,  /* co_lnotab in 2.7 */
	PYPY_LINES_SIGNED,    /* co_lnotab from 3.6 */
	PYPY_LINES_POSITIONS, /* co_linetable from 3.10 */
};

/* A virtual reference, which stands for a frame that a trace has inlined. */
#define PYPY_VREF_TOKEN 8
#define PYPY_VREF_FRAME 16

/* A running trace's variables. Its slots follow these fields and their own number. */
#define PYPY_JIT_FRAME_FIELDS                                                              \
	"{ jf_frame_info, jf_descr, jf_force_descr, jf_gcmap, jf_savedata, jf_guard_exc, " \
	"jf_forward, jf_frame }"
#define PYPY_JIT_FRAME_EXIT 16 /* 0 while it runs */
#define PYPY_JIT_FRAME_GUARD 24
#define PYPY_JIT_FRAME_FORWARD 56
#define PYPY_JIT_FRAME_SLOTS 72

/* The first slots are for saving the CPU's registers. A call leaves its variables in the others. */
#define PYPY_JIT_REGISTER_SLOTS 28

/* The longest part of a frame object that is read. */
#define PYPY_FRAME_MAX 128

/* What leads from a thread to the lines that it is running. A type or format is 0 if unknown. */
struct pypy_frames {
	__u64 root_stack_top; /* of the collector's shadow stack, for the thread with the GIL */
	__u32 context_type, frame_type, vref_type, jit_frame_type;

	__u16 thread_context, context_top;
	__u16 frame_size, frame_token, frame_back, frame_instruction, frame_code;
	__u16 code_lines, line_format;
	__u16 unused[3];
};

/* Of the objects in a guard's list of constants. */
#define PYPY_CONSTANT_VALUE 8

/* Of those in its list of objects that the trace has not made: an array of 16-bit variables. */
#define PYPY_VIRTUAL_FIELDS 8

/* What leads from a guard to the calls that are under way at it. */
struct pypy_resume {
	__u32 guard_type, call_guard_type, copied_guard_type;
	__u16 guard_jump, guard_places, guard_constants, guard_numbers;

	/* The numbers of the interpreter's functions that a Python call goes through, in order. */
	__u16 vmprof_wrapper, execute_frame, dispatch, portal;

	/* For lines alone, and 0 if unknown. */
	__u32 exception_guard_type, virtual_type;
	__u16 guard_virtuals;
	__u16 own_instruction; /* which of the fields of the trace's own frame, from 1 on */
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

	struct pypy_frames frames;
	struct pypy_resume resume;
};

_Static_assert(sizeof(struct pypy) == 192, "struct pypy must have no padding");
