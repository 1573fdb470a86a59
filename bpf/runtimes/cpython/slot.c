/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A long search for each of many threads would take quadratic time. But all keep a pointer to their
 * state at the same distance from their thread pointer, so one thread shows where to look.
 */
#include "runtimes/cpython/parts.h"

#define SLOT_COUNT (8 * FINGERPRINT_WORDS)

__u64 state_in_slot(const struct cpython_walk *walk, __u64 thread_id)
{
	__s64 slot = walk->space->process.state_slot;

	return slot ? read_word(walk->target, thread_id + slot) : 0;
}

static __u64 owner_id(const struct cpython_walk *walk)
{
	return field(&walk->space->state_object, walk->python->layout.thread_id);
}

/* Of two such slots, the lower is cleared while the GIL is released. */
STEP(try_slot, cpython_walk, walk, index)
{
	struct cpython_space *space = walk->space;
	__s64 slot = THREAD_DATA_END - (__s64)(index * sizeof(__u64));
	__u64 word = FINGERPRINT_WORDS - 1 - index % FINGERPRINT_WORDS;

	if (index % FINGERPRINT_WORDS == 0)
		read_memory(walk->target, &space->buffer, sizeof(space->buffer),
			    owner_id(walk) + slot - word * sizeof(__u64));
	if (space->buffer.word[at_most(word, FINGERPRINT_WORDS - 1)] != space->state)
		return LOOP_CONTINUE;
	space->process.state_slot = slot;
	return LOOP_BREAK;
}

APART(void, learn_slot, cpython_walk, walk)
{
	if (state_in_slot(walk, owner_id(walk)) != walk->space->state)
		repeat_step(SLOT_COUNT, try_slot, walk);
}
