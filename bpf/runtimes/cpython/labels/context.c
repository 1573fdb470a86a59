/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Finds a context variable by its name. A context is a trie that goes by the variables' hashes,
 * which nothing outside the process knows, so each turn looks through one of its nodes.
 * Names need not be unique, so the search goes on after it has found one.
 */
#include "runtimes/cpython/labels/parts.h"

/* A large node is an array of children. A small one has pairs, in which a child has no key. */
#define NODE_SLOTS 32
#define PAIRS_AFTER_SIZE (2 * WORD_SIZE) /* past the size itself, and a bitmap or a hash */

enum context_phase {
	AT_CONTEXT,
	AT_LARGE_NODE,
	AT_SMALL_NODE,
};

static long visit_child(struct label_space *space, __u64 child)
{
	if (child && space->pending_count < MAX_PENDING_NODES)
		space->pending[at_most(space->pending_count++, MAX_PENDING_NODES - 1)] = child;
	else if (child)
		space->has_failed = true;
	return LOOP_CONTINUE;
}

STEP(visit_slot, label_reader, reader, index)
{
	struct label_space *space = reader->space;
	__u64 pair = at_most(2ULL * index, NODE_SLOTS - 2), variable = space->copy.word[pair];

	if (space->phase == AT_LARGE_NODE)
		return visit_child(space, space->copy.word[at_most(index, NODE_SLOTS - 1)]);
	space->object = space->copy.word[pair + 1];
	if (!variable)
		return visit_child(space, space->object);
	if (has_name(reader,
		     fetch_word(reader, variable + reader->python->objects.variable_name))) {
		space->has_namesake |= space->owner && space->owner != space->object;
		space->owner = space->object;
	}
	return LOOP_CONTINUE;
}

/* Copies its slots, and returns how many children or pairs those are. */
static __u64 open_node(const struct label_reader *reader, __u64 node)
{
	const struct cpython *python = reader->python;
	struct label_space *space = reader->space;
	__u64 type = fetch_word(reader, node + python->layout.object_type), size;

	/* Only the small ones vary in size, which the type says right after their least. */
	if (!fetch_word(reader, type + python->layout.type_basic_size + WORD_SIZE)) {
		space->phase = AT_LARGE_NODE;
		fetch_object(reader, NODE_SLOTS * WORD_SIZE, node + python->objects.object_size);
		return NODE_SLOTS;
	}
	space->phase = AT_SMALL_NODE;
	size = at_most(fetch_size(reader, node), NODE_SLOTS);
	fetch_object(reader, size * WORD_SIZE, node + python->objects.list_size + PAIRS_AFTER_SIZE);
	return size / 2;
}

int take_context_variable(const struct label_reader *reader)
{
	const struct object_layout *objects = &reader->python->objects;
	struct label_space *space = reader->space;
	__u64 count;

	if (space->phase == AT_CONTEXT) {
		__u64 context = space->context;

		if (space->state)
			context = fetch_word(reader, space->state + objects->thread_context);
		if (!context)
			return FOUND_NOTHING;
		space->pending[0] = fetch_word(
			reader, fetch_word(reader, context + objects->context_variables) +
					objects->trie_root);
		space->pending_count = 1;
		space->owner = space->has_namesake = 0;
	}
	count = open_node(reader,
			  space->pending[at_most(--space->pending_count, MAX_PENDING_NODES - 1)]);
	repeat_step(count, visit_slot, reader);
	if (space->pending_count)
		return TURN_AGAIN;
	return space->has_namesake ? FOUND_MOVED : move_to(reader, space->owner);
}
