/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * From ids to names. Only the registry, an unsorted array of weak references, leads from an id to
 * its code object. Searching it here rather than in the daemon names a process however soon it
 * ends.
 */
#include "runtimes/pypy/parts.h"

#define MAX_REGISTRY_SLOTS (1 << 22)
#define RECENT_SLOTS 512

/* The library's address, which a fork keeps and an exec picks anew. */
static __u64 family_of(const struct pypy_walk *walk)
{
	return hash_mix(walk->thread->bias, 0);
}

static __u32 *index_entry(const struct pypy_walk *walk, struct pypy_index *index, __u64 id)
{
	__u64 entry = (family_of(walk) + id / PYPY_ID_STEP) % INDEX_SLOTS;

	return &index->slots[at_most(entry, INDEX_SLOTS - 1)];
}

static struct sweep *sweep_of(const struct pypy_walk *walk, struct pypy_index *index)
{
	__u64 family = family_of(walk) % INDEX_FAMILIES;

	return &index->sweeps[at_most(family, INDEX_FAMILIES - 1)];
}

static __u64 slot_address(const struct pypy_space *space, __u64 slot)
{
	return space->slots + RPYTHON_ARRAY_ITEMS + slot * WORD_BYTES;
}

/* Returns the id of the reference's code, and notes the code if it is the wanted one. */
static __u64 follow_reference(const struct pypy_walk *walk, __u64 weak)
{
	struct object_head *head = &walk->space->head;
	__u64 code, id;

	read_memory(walk->target, head, sizeof(*head), weak);
	code = head->type == RPYTHON_MOVED ? word_at(walk, head->first + RPYTHON_WEAK_TARGET)
					   : head->first;
	id = code ? word_at(walk, code + walk->pypy->code_id) : 0;
	if (id == walk->space->wanted)
		walk->space->found = find_object(walk, code, walk->pypy->code_type);
	return id;
}

STEP(slot_step, pypy_walk, walk, turn)
{
	struct pypy_index *index = pypy_index_for(walk->target);
	struct pypy_space *space = walk->space;
	__u64 id;

	if (!index || out_of_budget(walk->target))
		return LOOP_BREAK;
	if (space->slot >= space->slot_count)
		space->slot = 0;
	if (!turn || space->slot % SLOTS_PER_READ == 0) {
		__u64 first = space->slot - space->slot % SLOTS_PER_READ;

		read_memory(walk->target, space->weak,
			    at_most(space->slot_count - first, SLOTS_PER_READ) * WORD_BYTES,
			    slot_address(space, first));
	}
	id = follow_reference(
		walk, space->weak[at_most(space->slot % SLOTS_PER_READ, SLOTS_PER_READ - 1)]);
	if (id)
		*index_entry(walk, index, id) = space->slot;
	space->slot++;
	space->max_slots--;
	return space->found ? LOOP_BREAK : LOOP_CONTINUE;
}

/* Visits up to `count` slots from `first` on, and indexes all that it passes. */
static void search_slots(const struct pypy_walk *walk, __u64 first, __u64 count)
{
	struct pypy_space *space = walk->space;

	space->slot = first;
	count = at_most(at_most(count, space->slot_count), space->max_slots);
	repeat_step(count, slot_step, walk);
}

/* Slots are handed out downwards, so the newest code lies just above the next free one. */
static __u64 next_free_slot(const struct pypy_walk *walk)
{
	const struct pypy *pypy = walk->pypy;
	__u64 list = word_at(walk, walk->thread->bias + pypy->registry + pypy->registry_free);
	__u64 length = word_at(walk, list + RPYTHON_LIST_LENGTH);

	return length ? word_at(walk, word_at(walk, list + RPYTHON_LIST_ARRAY) +
					      RPYTHON_ARRAY_ITEMS + (length - 1) * WORD_BYTES)
		      : 0;
}

/* The code object with this id, or 0. A long registry takes several samples to get through. */
static __u64 find_code_object(const struct pypy_walk *walk, __u64 id)
{
	struct pypy_space *space = walk->space;
	struct pypy_index *index = pypy_index_for(walk->target);
	__u32 allowed = space->max_slots;

	if (!index)
		return 0;
	space->wanted = id;
	space->found = 0;
	space->slots = word_at(walk, walk->thread->bias + walk->pypy->registry +
					     walk->pypy->registry_slots);
	space->slot_count =
		at_most(word_at(walk, space->slots + RPYTHON_ARRAY_LENGTH), MAX_REGISTRY_SLOTS);

	space->slot = *index_entry(walk, index, id);
	if (space->slot < space->slot_count)
		follow_reference(walk, word_at(walk, slot_address(space, space->slot)));
	if (space->found || sweep_of(walk, index)->debt > LAPS_ON_CREDIT * space->slot_count)
		return space->found;

	search_slots(walk, next_free_slot(walk), RECENT_SLOTS);
	if (!space->found) {
		search_slots(walk, sweep_of(walk, index)->slot, space->slot_count);
		sweep_of(walk, index)->slot = space->slot;
	}
	sweep_of(walk, index)->debt += allowed - space->max_slots;
	return space->found;
}

/* Notes where the string in a field of the found code object has its bytes. */
static bool find_part(const struct pypy_walk *walk, __u16 field, enum code_part part)
{
	struct pypy_space *space = walk->space;
	__u64 string =
		find_object(walk, word_at(walk, space->found + field), walk->pypy->string_type);

	space->code.parts[part] = (struct extent){
		string + RPYTHON_STRING_BYTES,
		at_most(word_at(walk, string + RPYTHON_STRING_LENGTH),
			part == CODE_PART_LINES ? MAX_LINE_TABLE_BYTES : PYPY_TEXT_MAX)};
	return string;
}

static bool describe_found(const struct pypy_walk *walk, __u64 key)
{
	const struct pypy *pypy = walk->pypy;
	struct pypy_space *space = walk->space;
	struct code_record *record = &space->code.record;

	space->code = (struct code_description){.record = {.id = key, .runtime = RUNTIME_PYPY}};
	if ((__u8)word_at(walk, space->found + pypy->code_hidden))
		record->first_line = HIDDEN_CODE;
	else
		record->first_line = (__s32)word_at(walk, space->found + pypy->code_first_line);
	if (pypy->frames.line_format && find_part(walk, pypy->frames.code_lines, CODE_PART_LINES))
		record->line_format = pypy->frames.line_format;
	return find_part(walk, pypy->code_name, CODE_PART_NAME) &&
	       find_part(walk, pypy->code_file, CODE_PART_FILE) &&
	       send_code(walk->target, &space->code, &space->copy);
}

/* After a fork, parent and child give out the same ids. */
__u64 key_of(const struct pypy_walk *walk, __u64 id)
{
	if (id <= walk->pypy->last_built_in)
		return walk->pypy->built_in_base + id;
	return hash_mix(hash_mix(walk->thread->image << 32, id), walk->thread->bias);
}

/* The code's key, or 0 if the daemon can't be told its name. */
static __u64 name_code(const struct pypy_walk *walk, __u64 id)
{
	struct pypy_space *space = walk->space;

	if (id == UNKNOWN_ID)
		return 0;
	space->named_key = key_of(walk, id);
	if (id <= walk->pypy->last_built_in || code_was_sent(space->named_key) ||
	    (!out_of_budget(walk->target) && find_code_object(walk, id) &&
	     describe_found(walk, space->named_key)))
		return space->named_key;
	return 0;
}

STEP_APART(name_step, pypy_walk, walk, index)
{
	struct pypy_space *space = walk->space;
	struct python_frame *frame = &walk->thread->frames[at_most(index, MAX_PYTHON_FRAMES - 1)];

	if (frame->code != space->named_id) {
		space->named_id = frame->code;
		space->named_key = name_code(walk, frame->code);
	}
	frame->code = space->named_key;
	return LOOP_CONTINUE;
}

void name_frames(const struct pypy_walk *walk)
{
	struct python_thread *thread = walk->thread;
	struct pypy_index *index = pypy_index_for(walk->target);
	struct sweep *sweep;

	if (!index)
		return;
	sweep = sweep_of(walk, index);
	if (sweep->family != thread->bias)
		*sweep = (struct sweep){.family = thread->bias};
	sweep->debt -= at_most(sweep->debt, SLOTS_PER_SAMPLE);
	walk->space->max_slots = thread->may_sleep ? SLOTS_IN_TASK : SLOTS_IN_INTERRUPT;
	walk->space->named_id = walk->space->named_key = 0;
	repeat_step(thread->frame_count, name_step, walk);
}
