/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How far each frame that a trace runs has come. Compiled code doesn't keep track of that, but a
 * guard's resume data has it as a constant, for the day that the frame object has to be made.
 */
#include "runtimes/pypy/parts.h"

static __s32 instruction_in(const struct pypy_walk *walk, __s32 variable)
{
	if (tag_of(variable) == TAG_INTEGER)
		return variable >> TAG_BITS;
	if (tag_of(variable) == TAG_CONSTANT && variable >= 0)
		return (__s32)constant_of(walk, variable) ?: NO_INSTRUCTION;
	return NO_INSTRUCTION;
}

/* An object that has not been made has a variable for each of its fields, which are words. */
static __s32 virtual_instruction(const struct pypy_walk *walk, __s32 variable)
{
	const struct pypy *pypy = walk->pypy;
	struct calls *calls = &walk->space->calls;
	__u64 field = pypy->frames.frame_instruction / WORD_BYTES - 1;
	__u64 list = word_at(walk, calls->guard + pypy->resume.guard_virtuals);
	__u64 virtual = find_object(
		walk,
		word_at(walk, list + RPYTHON_ARRAY_ITEMS + (variable >> TAG_BITS) * WORD_BYTES),
		pypy->resume.virtual_type);

	if (!virtual || !read_memory(walk->target, &calls->slot, sizeof(calls->slot),
				     word_at(walk, virtual + PYPY_VIRTUAL_FIELDS) +
					     RPYTHON_ARRAY_ITEMS + field * sizeof(calls->slot)))
		return NO_INSTRUCTION;
	return instruction_in(walk, (__s16)calls->slot);
}

STEP(virtual_step, pypy_walk, walk, index)
{
	struct call *call = &walk->space->calls.list[at_most(index, MAX_NESTING - 1)];

	call->instruction = tag_of(call->frame) == TAG_VIRTUAL
				    ? virtual_instruction(walk, call->frame)
				    : NO_INSTRUCTION;
	return out_of_budget(walk->target);
}

void read_positions(const struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	struct calls *calls = &space->calls;

	if (!walk->pypy->resume.own_instruction)
		return;
	calls->own_instruction = instruction_in(walk, space->numbers.own_instruction);
	repeat_step(calls->count, virtual_step, walk);
	calls->placed = calls->count + 1;
}

static bool has_own_trace(const struct pypy_space *space, __u32 level)
{
	return level + 1 == space->calls.count && space->inner_instruction != INTERPRETED;
}

/* A trace brings the objects that it does have up to date before a guard, and before its call. */
STEP(object_step, pypy_walk, walk, index)
{
	const struct pypy_frames *frames = &walk->pypy->frames;
	struct call *call = &walk->space->calls.list[at_most(index, MAX_NESTING - 1)];
	__u64 frame;

	if (tag_of(call->frame) != TAG_BOX || has_own_trace(walk->space, index))
		return LOOP_CONTINUE;
	frame = box_of(walk, call->frame);
	frame = frame ? find_object(walk, frame, frames->frame_type) : 0;
	call->instruction =
		frame ? (__s32)word_at(walk, frame + frames->frame_instruction) : NO_INSTRUCTION;
	return out_of_budget(walk->target);
}

void read_stored_positions(const struct pypy_walk *walk)
{
	const struct calls *calls = &walk->space->calls;

	if (!calls->has_stored || !calls->placed)
		return;
	repeat_step(calls->placed - 1, object_step, walk);
	if (find_wanted_jit_frame(walk))
		repeat_step(calls->placed - 1, object_step, walk);
}

__s32 instruction_of_call(const struct pypy_space *space, __u32 level)
{
	const struct call *call = &space->calls.list[at_most(level, MAX_NESTING - 1)];

	if (level + 1 >= space->calls.placed)
		return NO_INSTRUCTION;
	if (has_own_trace(space, level))
		return call->has_range ? NO_INSTRUCTION : space->inner_instruction;
	return call->instruction;
}
