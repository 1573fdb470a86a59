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

static bool find_in_tuple(struct label_reader *reader, __u64 tuple)
{
	struct name_search *search = &reader->space->search;

	search->first = tuple + reader->python->objects.tuple_items;
	search->stride = WORD_SIZE;
	search->count = fetch_size(reader, tuple);
	return find_name(reader, key_of(reader, tuple));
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

int take_variable(struct label_reader *reader, __u64 frame)
{
	const struct cpython *python = reader->python;
	struct label_space *space = reader->space;
	__u64 code = fetch_word(reader, frame + python->layout.frame_code) & ~REFERENCE_TAGS;

	if (!present(python->objects.code_closure))
		space->phase = AMONG_LOCALS;
	if (!find_in_tuple(reader, names_in_phase(reader, code)))
		return space->phase++ == AMONG_LOCALS ? FOUND_MOVED : TURN_AGAIN;
	return move_to(reader,
		       fetch_word(reader, frame + python->objects.frame_locals +
						  (space->base + space->search.at) * WORD_SIZE) &
			       ~REFERENCE_TAGS);
}

/* From 3.11 their names are the last of all the variables'. */
bool enter_closure(struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	__u16 names =
		present(objects->code_closure) ? objects->code_closure : objects->code_variables;
	__u64 code = fetch_word(reader, space->object + objects->function_code), size, index;

	space->base = fetch_word(reader, space->object + objects->function_closure);
	if (!space->base || !find_in_tuple(reader, fetch_word(reader, code + names)))
		return false;
	size = fetch_size(reader, space->base);
	index = space->search.at + size - space->search.count;
	if (index >= size)
		return false;
	space->object = fetch_word(reader, space->base + objects->tuple_items + index * WORD_SIZE);
	return true;
}
