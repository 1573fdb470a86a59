/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The variables of a frame, and those that a function has closed over. */
#include "runtimes/cpython/labels/parts.h"

/* Before 3.11 the names are in three tuples. An argument that is also a cell is only in the cell.
 */
enum variable_phase {
	AMONG_CELLS,
	IN_CLOSURE,
	AMONG_LOCALS,
};

/* In a memo, in place of IS_AT and an index. */
#define IS_ABSENT 1

static bool find_in_tuple(const struct label_reader *reader, __u64 tuple)
{
	struct name_search *search = &reader->space->search;

	search->first = tuple + reader->python->objects.tuple_items;
	search->stride = WORD_SIZE;
	search->count = fetch_size(reader, tuple);
	return find_name(reader, 0);
}

/* Sets the space's `base` to the index of the first variable in this phase's tuple. */
static __u64 names_in_phase(const struct label_reader *reader, __u64 code)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	__u64 names = fetch_word(reader, code + objects->code_variables);

	space->base = 0;
	if (space->phase == AMONG_LOCALS)
		return names;
	space->base = fetch_size(reader, names);
	names = fetch_word(reader, code + objects->code_cell_variables);
	if (space->phase == AMONG_CELLS)
		return names;
	space->base += fetch_size(reader, names);
	return fetch_word(reader, code + objects->code_closure);
}

/* Code does not change, and later code would hardly have both its address and that of its names. */
static __u32 recall_variable(const struct label_reader *reader, __u64 code)
{
	struct label_space *space = reader->space;
	__u64 names = fetch_word(reader, code + reader->python->objects.code_variables);

	space->memo_key =
		hash_mix(hash_mix(key_of(reader, code), names), space->step << 8 | space->relay);
	return recall(reader, space->memo_key);
}

static __u32 remember_variable(const struct label_reader *reader, __u32 place)
{
	if (!reader->space->has_failed)
		remember(reader, reader->space->memo_key, place);
	return place;
}

int take_variable(const struct label_reader *reader, __u64 frame)
{
	const struct cpython *python = reader->python;
	struct label_space *space = reader->space;
	__u64 code;
	__u32 place;

	come_near(reader, frame);
	code = fetch_word(reader, frame + python->layout.frame_code) & ~REFERENCE_TAGS;
	place = recall_variable(reader, code);
	if (!present(python->objects.code_closure))
		space->phase = AMONG_LOCALS;
	if (!place && find_in_tuple(reader, names_in_phase(reader, code)))
		place = remember_variable(reader, IS_AT | (space->base + space->search.at));
	if (!place && space->phase++ != AMONG_LOCALS)
		return TURN_AGAIN;
	if (!(place & IS_AT)) {
		remember_variable(reader, IS_ABSENT);
		return FOUND_MOVED;
	}
	return move_to(reader, fetch_word(reader, frame + python->objects.frame_locals +
							  (place & ~IS_AT) * WORD_SIZE) &
				       ~REFERENCE_TAGS);
}

/* In the closure at the space's `base`. From 3.11 its names are the last of all the variables'. */
static __u32 find_in_closure(const struct label_reader *reader, __u64 code)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	__u16 names =
		present(objects->code_closure) ? objects->code_closure : objects->code_variables;
	__u64 size, index;

	if (!find_in_tuple(reader, fetch_word(reader, code + names)))
		return IS_ABSENT;
	size = fetch_size(reader, space->base);
	index = space->search.at + size - space->search.count;
	return index < size ? IS_AT | index : IS_ABSENT;
}

bool enter_closure(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	__u64 code = fetch_word(reader, space->object + objects->function_code);
	__u32 place;

	space->base = fetch_word(reader, space->object + objects->function_closure);
	if (!space->base)
		return false;
	place = recall_variable(reader, code)
			?: remember_variable(reader, find_in_closure(reader, code));
	if (place & IS_AT)
		space->object = fetch_word(reader, space->base + objects->tuple_items +
							   (place & ~IS_AT) * WORD_SIZE);
	return place & IS_AT;
}
