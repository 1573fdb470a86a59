/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the frame walker knows of a CPython build. */
#pragma once

#include <linux/types.h>

/* A field that this version doesn't have. */
#define CPYTHON_ABSENT 0xffff

/* No field that the walker reads from a frame, a code object or a string's head lies past this. */
#define CPYTHON_OBJECT_MAX 256

enum cpython_line_format {
	CPYTHON_LINES_UNSIGNED,	 /* co_lnotab in 2.7 */
	CPYTHON_LINES_SIGNED,	 /* co_lnotab from 3.6 */
	CPYTHON_LINES_RANGES,	 /* co_linetable in 3.10 */
	CPYTHON_LINES_LOCATIONS, /* co_linetable from 3.11 */
};

/* Offsets of fields in bytes, unless a comment says otherwise. */
struct cpython_layout {
	__u16 runtime_interpreters;
	__u16 runtime_current;
	__u16 runtime_gil;
	__u16 gil_size;
	__u16 gil_holder; /* or the last one */

	__u16 interpreter_next;
	__u16 interpreter_threads;
	__u16 interpreter_runner; /* set while Py_RunMain() runs; only where it counts co_version */
	__u16 interpreter_gil;	  /* a pointer to it */
	__u16 interpreter_gc;
	__u16 interpreter_stopper; /* without a GIL: the thread that has stopped the world */

	__u16 gc_collecting;
	__u16 gc_frame;

	__u16 thread_next;
	__u16 thread_interpreter;
	__u16 thread_id;
	__u16 thread_origin;  /* set in the state that CPython itself has given a thread */
	__u16 thread_serial;  /* which no later state of its interpreter has */
	__u16 thread_started; /* until this is set, `thread_id` is that of the thread's creator */
	__u16 thread_frame;   /* leads to a _PyCFrame if `cframe_frame` is present */
	__u16 thread_cached;  /* a flag: a dead thread's state never stays in the list */
	__u16 thread_gil;     /* under `thread_gil_mask`: it holds the GIL */
	__u16 thread_gil_mask;
	__u16 thread_status; /* without a GIL, under `thread_attached_mask`: it may run Python */
	__u16 thread_attached_mask;

	__u16 cframe_frame;
	__u16 cframe_previous;

	__u16 frame_size; /* how much of a frame to read */
	__u16 frame_previous;
	__u16 frame_code;
	__u16 frame_function;
	__u16 frame_instruction;
	__u16 frame_lasti_unit; /* bytes per step of f_lasti; 0 if the instruction is a pointer */
	__u16 frame_is_entry;
	__u16 frame_owner;
	__u16 frame_entry_owner; /* owners from this value on mark where C called Python */
	__u16 frame_generator;
	__u16 frame_tlbc_index;
	__u16 frame_executing; /* these two only where throw() leaves frames without a caller */
	__u16 frame_stack_top;

	__u16 generator_frame;	 /* a pointer, where frames have one to their generator */
	__u16 generator_resumer; /* a pointer that is set while its own code runs */
	__u16 generator_state;
	__u16 generator_executing; /* the state, also while it only passes on a throw() */

	__u16 code_size; /* how much of a code object to read */
	__u16 code_name;
	__u16 code_file;
	__u16 code_lines;
	__u16 code_line_format; /* an enum cpython_line_format */
	__u16 code_first_line;
	__u16 code_version;
	__u16 code_bytecode;
	__u16 code_tlbc;
	__u16 tlbc_entries;

	__u16 object_type;
	__u16 type_name;
	__u16 type_basic_size;

	__u16 bytes_size;
	__u16 bytes_data;

	__u16 str_length; /* absent where names are bytes */
	__u16 str_state;
	__u16 str_kind_shift; /* in bits: three of `kind`, then `compact`, then `ascii` */
	__u16 str_ascii_data;
	__u16 str_compact_data; /* also where other strings keep the pointer to their data */
};

/* Offsets of fields in bytes, or CPYTHON_ABSENT, unless a name or a comment says otherwise. */
struct object_layout {
	__u16 code_basic_size; /* as the code type must state it */
	__u16 interpreter_modules;
	__u16 object_size;
	__u16 references, shared_references; /* the second is shifted left by two bits */
	__u16 list_size, list_items;
	__u16 set_mask, set_table, set_entry_size, set_entry_key;
	__u16 weakref_object;
	__u16 int_digits, int_digit_bits;
	__u16 int_count_shift; /* in bits, within the word that follows the object's head */

	__u16 dict_mask; /* in 2.7, where `dict_keys` leads straight to a sparse table */
	__u16 dict_keys, dict_values;
	__u16 keys_slots, keys_log2_index_bytes; /* either tells the size of the index */
	__u16 keys_kind;			 /* if not 0, entries are of the text kind */
	__u16 keys_count, keys_index;
	__u16 entry_size, text_entry_size; /* both end in a key and a value */
	__u16 values_items, values_valid;

	__u16 type_flags, type_base, type_dict_offset, type_shared_keys;
	__u16 flag_managed_dict, flag_inline_values;
	__u16 dict_before, values_before; /* counted back from the object's start */

	__u16 tuple_items;
	__u16 code_variables;			 /* their names, in the order of a frame's */
	__u16 code_cell_variables, code_closure; /* before 3.11, the names of those that follow */
	__u16 code_variable_kinds;		 /* from 3.11, a byte for each */
	__u16 frame_locals;

	/* Present from 3.8 on, for labels. */
	__u16 type_dict, type_version;
	__u16 member_definition, member_offset;
	__u16 function_code, function_closure;
	__u16 code_constants;
	__u16 thread_context, context_variables, variable_name, trie_root;

	/* From 3.9 on. */
	__u16 wakeup_task;   /* in the callback by which a future resumes one */
	__u16 awaited_depth; /* in slots below the top of the stack */

	/* The rest is present from 3.10 on. */
	__u16 thread_dict, thread_size;
	__u16 thread_loop, thread_tasks; /* counted from `thread_size` */
	__u16 interpreter_tasks;

	__u16 frame_state; /* where the generator doesn't have it */
	__u16 frame_stack; /* where absent, the depth counts from the locals */
	__u16 frame_stack_depth, frame_stack_pointer;
	__u16 code_bytes, opcode_yield_from;

	/* Values of the state, as bytes. Before 3.13 delegating is the same as being suspended. */
	__u16 state_created, state_suspended, state_delegating, state_cleared;
};

/* The types that no flag tells. */
enum cpython_type {
	CPYTHON_CELL,
	CPYTHON_COROUTINE,
	CPYTHON_FUNCTION,
	CPYTHON_MEMBER, /* the descriptor of a slot */
	CPYTHON_TYPE_COUNT,
};

/* One interpreter file. Addresses are as the file counts them. */
struct cpython {
	__u64 header;	    /* the ELF header */
	__u64 interpreters; /* the head of the list of interpreters */
	/* A program that names _PyRuntime has a copy, which its library finds through a slot. */
	__u64 runtime, runtime_slot;
	__u64 code_type; /* PyCode_Type */
	__u64 none;	 /* _Py_NoneStruct */
	__u64 types[CPYTHON_TYPE_COUNT];
	__u64 current; /* up to 3.11, where the state of the GIL's holder is noted */
	__u64 gil;     /* up to 3.11: the start of memory in which nothing else is waited on */
	__u32 gil_size;
	__u32 gil_is_pointer;
	struct cpython_layout layout;
	struct object_layout objects;
};
