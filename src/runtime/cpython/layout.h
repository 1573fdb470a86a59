/* Where a CPython build keeps what brood reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cpython.h"
#include "elf/file.h"

struct cpython_version {
	unsigned major, minor;
	bool free_threaded;
};

/* Offsets of fields in bytes, or CPYTHON_ABSENT, unless a name or a comment says otherwise. */
struct object_layout {
	uint16_t code_basic_size; /* as the code type must state it */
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

	/* The rest is present from 3.10 on. */
	uint16_t thread_dict, thread_size;
	uint16_t thread_loop, thread_tasks; /* counted from `thread_size` */
	uint16_t interpreter_tasks;

	uint16_t frame_state; /* where the generator doesn't have it */
	uint16_t frame_locals;
	uint16_t frame_stack; /* where absent, the depth counts from the locals */
	uint16_t frame_stack_depth, frame_stack_pointer;
	uint16_t awaited_depth; /* in slots below the top of the stack */
	uint16_t code_bytes, opcode_yield_from;

	/* Values of the state, as bytes. Before 3.13 delegating is the same as being suspended. */
	uint16_t state_created, state_suspended, state_delegating, state_cleared;
};

struct cpython_build {
	struct cpython_version version;
	struct cpython_layout layout; /* all that the kernel's walker needs */
	struct object_layout objects;
};

/*
 * Takes the build from the table, corrected by what the file publishes at `runtime` from 3.13 on,
 * and checks it against the file's own code type. Returns what stands in the way, or NULL.
 */
const char *cpython_build_find(const struct elf_file *file, struct cpython_version version,
			       uint64_t runtime, uint64_t code_type, struct cpython_build *ret);

/* Each build as the table has it. False past the last. */
bool cpython_build_at(size_t column, struct cpython_build *ret);
