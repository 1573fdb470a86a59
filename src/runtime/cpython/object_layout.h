/* What the readers of objects know of a CPython build, beyond what the frame walker does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "runtime/interpreter.h"

/* Offsets of fields in bytes, or CPYTHON_ABSENT, unless a name or a comment says otherwise. */
struct object_layout {
	uint16_t interpreter_modules;
	uint16_t object_size;
	uint16_t list_size, list_items;
	uint16_t set_mask, set_table, set_entry_size, set_entry_key;
	uint16_t weakref_object;
	uint16_t int_digits, int_digit_bits;
	uint16_t int_count_shift; /* in bits, within the word that follows the object's head */

	uint16_t dict_mask; /* in 2.7, where `dict_keys` leads straight to a sparse table */
	uint16_t dict_keys, dict_values;
	uint16_t keys_slots, keys_log2_index_bytes; /* either tells the size of the index */
	uint16_t keys_kind;			    /* if not 0, entries are of the text kind */
	uint16_t keys_count, keys_index;
	uint16_t entry_size, text_entry_size; /* both end in a key and a value */
	uint16_t values_items, values_valid;

	uint16_t type_flags, type_base, type_dict_offset, type_shared_keys;
	uint16_t flag_managed_dict, flag_inline_values;
	uint16_t dict_before, values_before; /* counted back from the object's start */

	/* The rest is set from 3.10 on. */
	uint16_t thread_dict, thread_size;
	uint16_t thread_loop, thread_tasks; /* counted from `thread_size` */
	uint16_t interpreter_tasks;

	uint16_t generator_frame; /* a pointer in 3.10, which has the state in the frame */
	uint16_t generator_state, frame_state;
	uint16_t frame_locals;
	uint16_t frame_stack; /* where absent, the depth counts from the locals */
	uint16_t frame_stack_depth, frame_stack_pointer;
	uint16_t awaited_depth; /* in slots below the top of the stack */
	uint16_t code_bytes, opcode_yield_from;

	/* Values of the state, as bytes. Before 3.13 delegating is the same as being suspended. */
	uint16_t state_created, state_suspended, state_delegating, state_executing, state_cleared;
};

#define OBJECT_FIELD_COUNT (sizeof(struct object_layout) / sizeof(uint16_t))

union object_fields {
	struct object_layout named;
	uint16_t all[OBJECT_FIELD_COUNT];
};

struct object_build {
	unsigned major, minor;
	uint16_t object_type; /* which tells the builds of one version apart */
	struct object_layout layout;
	struct object_layout published; /* where _Py_DebugOffsets has each field, or 0 */
};

/* NULL if the tables don't have it. */
const struct object_build *object_build_find(const struct interpreter *interpreter);

static inline bool present(uint16_t field)
{
	return field != CPYTHON_ABSENT;
}
