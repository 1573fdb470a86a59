/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * From ids to names. Only the registry, an unsorted array of weak references, leads from an id to
 * its code object. Searching it here rather than in the daemon names a process however soon it
 * ends.
 */
#pragma once

#include "runtimes/pypy/space.h"

#define MAX_REGISTRY_SLOTS (1 << 22)
#define RECENT_SLOTS 512

/* An id that is not there must not cost a search on every sample. */
#define SLOTS_PER_SAMPLE 64
#define LAPS_ON_CREDIT 8

/* The library's address, which a fork keeps and an exec picks anew. */
static __always_inline __u64 family_of(const struct pypy_space *space)
{
	return hash_mix(space->bias, 0);
}

static __always_inline __u32 *index_entry(const struct pypy_walk *walk, __u64 id)
{
	__u64 entry = (family_of(walk->space) + id / PYPY_ID_STEP) % INDEX_SLOTS;

	return &walk->index->slots[at_most(entry, INDEX_SLOTS - 1)];
}

static __always_inline struct sweep *sweep_of(const struct pypy_walk *walk)
{
	__u64 family = family_of(walk->space) % INDEX_FAMILIES;

	return &walk->index->sweeps[at_most(family, INDEX_FAMILIES - 1)];
}

static __always_inline __u64 slot_address(const struct pypy_space *space, __u64 slot)
{
	return space->slots + RPYTHON_ARRAY_ITEMS + slot * WORD_BYTES;
}

/* Returns the id of the reference's code, and notes the code if it is the wanted one. */
static __always_inline __u64 follow_reference(const struct pypy_walk *walk, __u64 weak)
{
	struct object_head *head = &walk->space->head;
	__u64 code, id;

	read_memory(walk->target, head, sizeof(*head), weak);
	code = head->type == MOVED ? word_at(walk, head->first + RPYTHON_WEAK_TARGET) : head->first;
	id = code ? word_at(walk, code + walk->pypy->code_id) : 0;
	if (id == walk->space->wanted)
		walk->space->found = find_object(walk, code, walk->pypy->code_type);
	return id;
}

static long slot_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 id;

	if (out_of_budget(walk->target))
		return LOOP_BREAK;
	if (space->slot >= space->slot_count)
		space->slot = 0;
	if (!index || space->slot % SLOTS_PER_READ == 0) {
		__u64 first = space->slot - space->slot % SLOTS_PER_READ;

		read_memory(walk->target, space->weak,
			    at_most(space->slot_count - first, SLOTS_PER_READ) * WORD_BYTES,
			    slot_address(space, first));
	}
	id = follow_reference(
		walk, space->weak[at_most(space->slot % SLOTS_PER_READ, SLOTS_PER_READ - 1)]);
	if (id)
		*index_entry(walk, id) = space->slot;
	space->slot++;
	space->max_slots--;
	return space->found ? LOOP_BREAK : LOOP_CONTINUE;
}

/* Visits up to `count` slots from `first` on, and indexes all that it passes. */
static __always_inline void search_slots(struct pypy_walk *walk, __u64 first, __u64 count)
{
	struct pypy_space *space = walk->space;

	space->slot = first;
	count = at_most(at_most(count, space->slot_count), space->max_slots);
	repeat(count, slot_step, walk);
}

/* Slots are handed out downwards, so the newest code lies just above the next free one. */
static __always_inline __u64 next_free_slot(const struct pypy_walk *walk)
{
	const struct pypy *pypy = walk->pypy;
	__u64 list = word_at(walk, walk->space->bias + pypy->registry + pypy->registry_free);
	__u64 length = word_at(walk, list + RPYTHON_LIST_LENGTH);

	return length ? word_at(walk, word_at(walk, list + RPYTHON_LIST_ARRAY) +
					      RPYTHON_ARRAY_ITEMS + (length - 1) * WORD_BYTES)
		      : 0;
}

/* The code object with this id, or 0. A long registry takes several samples to get through. */
static __always_inline __u64 find_code_object(struct pypy_walk *walk, __u64 id)
{
	struct pypy_space *space = walk->space;
	__u32 allowed = space->max_slots;

	space->wanted = id;
	space->found = 0;
	space->slots =
		word_at(walk, space->bias + walk->pypy->registry + walk->pypy->registry_slots);
	space->slot_count =
		at_most(word_at(walk, space->slots + RPYTHON_ARRAY_LENGTH), MAX_REGISTRY_SLOTS);

	space->slot = *index_entry(walk, id);
	if (space->slot < space->slot_count)
		follow_reference(walk, word_at(walk, slot_address(space, space->slot)));
	if (space->found || sweep_of(walk)->debt > LAPS_ON_CREDIT * space->slot_count)
		return space->found;

	search_slots(walk, next_free_slot(walk), RECENT_SLOTS);
	if (!space->found) {
		search_slots(walk, sweep_of(walk)->slot, space->slot_count);
		sweep_of(walk)->slot = space->slot;
	}
	sweep_of(walk)->debt += allowed - space->max_slots;
	return space->found;
}

/* Reads the string in a code object's field to the end of the record's text. */
static __always_inline bool append_text(const struct pypy_walk *walk, __u16 field,
					enum code_part part)
{
	struct pypy_space *space = walk->space;
	__u64 string =
		find_object(walk, word_at(walk, space->found + field), walk->pypy->string_type);
	__u64 size = at_most(word_at(walk, string + RPYTHON_STRING_LENGTH), PYPY_TEXT_MAX);
	__u64 start = part == CODE_PART_NAME ? 0 : space->record.head.size[CODE_PART_NAME];

	space->record.head.size[part] = size;
	return string &&
	       read_memory(walk->target, &space->record.text[at_most(start, PYPY_TEXT_MAX)], size,
			   string + RPYTHON_STRING_BYTES);
}

static __always_inline bool describe_found(const struct pypy_walk *walk, __u64 key)
{
	const struct pypy *pypy = walk->pypy;
	struct pypy_space *space = walk->space;
	struct code_record *head = &space->record.head;

	*head = (struct code_record){.type = RECORD_CODE, .id = key};
	if ((__u8)word_at(walk, space->found + pypy->code_hidden))
		head->first_line = HIDDEN_CODE;
	else
		head->first_line = (__s32)word_at(walk, space->found + pypy->code_first_line);
	return append_text(walk, pypy->code_name, CODE_PART_NAME) &&
	       append_text(walk, pypy->code_file, CODE_PART_FILE) &&
	       pypy_send_code(walk, sizeof(*head) + head->size[CODE_PART_NAME] +
					    head->size[CODE_PART_FILE]);
}

/* What samples call this code, or 0. After a fork, parent and child give out the same ids. */
static __always_inline __u64 name_code(struct pypy_walk *walk, __u64 id)
{
	struct pypy_space *space = walk->space;

	if (id == UNKNOWN_ID)
		return 0;
	if (id <= walk->pypy->last_built_in)
		return walk->pypy->built_in_base + id;
	space->named_key = hash_mix(hash_mix(space->image << 32, id), space->bias);
	if (pypy_code_is_known(walk) ||
	    (!out_of_budget(walk->target) && find_code_object(walk, id) &&
	     describe_found(walk, space->named_key)))
		return space->named_key;
	return 0;
}

static long name_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	struct python_frame *frame = &walk->frames[at_most(index, MAX_PYTHON_FRAMES - 1)];

	if (frame->code != space->named_id) {
		space->named_id = frame->code;
		space->named_key = name_code(walk, frame->code);
	}
	frame->code = space->named_key;
	return LOOP_CONTINUE;
}

/* Replaces the ids in the frames, and sends what the daemon lacks to name them. */
static __always_inline void name_frames(struct pypy_walk *walk)
{
	struct sweep *sweep = sweep_of(walk);

	if (sweep->family != walk->space->bias)
		*sweep = (struct sweep){.family = walk->space->bias};
	sweep->debt -= at_most(sweep->debt, SLOTS_PER_SAMPLE);
	walk->space->named_id = walk->space->named_key = 0;
	repeat(walk->space->frame_count, name_step, walk);
}
