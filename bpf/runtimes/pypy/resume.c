/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The calls that are under way at a guard, by its resume data: what PyPy would rebuild if the guard
 * failed. That is a row of numbers, which lists frames of the interpreter's own functions, each as
 * its function's number, a position, and its live variables. How many of those there are is kept in
 * a different way by each release, so a Python call is known by the frames that it always makes.
 */
#include "runtimes/pypy/parts.h"

#define MAX_NUMBERS 32768
#define MAX_NUMBER_BYTES 3
#define MORE_BYTES 0x80

/* The row starts with its length, another count, and the length of the trace's own frame. */
#define OWN_FRAME_LENGTH 2
#define OWN_FRAME_OBJECT 3 /* and then its fields */

/* A position, and the four variables of the loop that runs bytecode. */
#define PORTAL_NUMBERS 5

static struct call *call_at(struct pypy_space *space, __u32 level)
{
	return &space->calls.list[at_most(level, MAX_NESTING - 1)];
}

static bool refill(const struct pypy_walk *walk)
{
	struct numbers *numbers = &walk->space->numbers;
	__u64 size;

	numbers->address += numbers->at;
	numbers->left -= numbers->at;
	numbers->at = 0;
	size = at_most(numbers->left, NUMBERS_BYTES);
	return !out_of_budget(walk->target) &&
	       read_memory(walk->target, numbers->bytes, size, numbers->address);
}

/* Seven bits a byte, with the sign in the lowest. */
static __s32 take_number(struct numbers *numbers)
{
	const __u8 *bytes = &numbers->bytes[at_most(numbers->at, NUMBERS_BYTES - MAX_NUMBER_BYTES)];
	__u32 second = bytes[0] / MORE_BYTES, third = second & bytes[1] / MORE_BYTES;
	__u32 bits = bytes[0] % MORE_BYTES | second * (bytes[1] % MORE_BYTES) << 7 |
		     third * bytes[2] << 14;

	numbers->at += 1 + second + third;
	return (__s32)(bits >> 1 ^ -(bits & 1));
}

static void meet_number(const struct pypy_walk *walk, __s32 number)
{
	const struct pypy_resume *resume = &walk->pypy->resume;
	struct pypy_space *space = walk->space;
	struct numbers *numbers = &space->numbers;
	struct call *call = call_at(space, space->calls.count - 1);

	if (number == resume->execute_frame && numbers->earlier[2] == resume->vmprof_wrapper) {
		__u32 level = space->calls.count++;

		*call_at(space, level) = (struct call){.variable = numbers->earlier[0],
						       .code = NULL_VARIABLE,
						       .frame = NULL_VARIABLE};
		if (level < numbers->frame_objects)
			call_at(space, level)->frame =
				numbers->frames[at_most(level, MAX_NESTING - 1)];
		numbers->of_portal = 0;
	} else if (number == resume->portal && numbers->earlier[1] == resume->dispatch) {
		call->has_range = true;
		numbers->of_portal = PORTAL_NUMBERS;
	} else if (numbers->of_portal && numbers->of_portal-- < PORTAL_NUMBERS &&
		   tag_of(number) == TAG_CONSTANT) {
		call->code = (__s16)number;
		numbers->of_portal = 0;
	}
	numbers->earlier[2] = numbers->earlier[1];
	numbers->earlier[1] = numbers->earlier[0];
	numbers->earlier[0] = (__s16)number;
}

STEP(number_step, pypy_walk, walk, index)
{
	struct numbers *numbers = &walk->space->numbers;
	__u32 field = walk->pypy->resume.own_instruction;
	__u32 pair = index - numbers->after_own_frame - 1; /* of a frame object and its reference */
	__s32 number;

	if (numbers->at >= numbers->left ||
	    ((!index || numbers->at > NUMBERS_BYTES - MAX_NUMBER_BYTES) && !refill(walk)))
		return LOOP_BREAK;
	number = take_number(numbers);

	if (!index)
		numbers->count = number;
	else if (index == OWN_FRAME_LENGTH)
		numbers->after_own_frame = index + 1 + number;
	else if (index == numbers->after_own_frame)
		numbers->frame_objects = number;
	else if (index == OWN_FRAME_OBJECT + field && index < numbers->after_own_frame)
		numbers->own_instruction = (__s16)number;
	else if (pair < 2 * numbers->frame_objects && pair % 2 == 0)
		numbers->frames[at_most(pair / 2, MAX_NESTING - 1)] = (__s16)number;
	else if (number != NULL_VARIABLE) /* which stands for the result of each call */
		meet_number(walk, number);

	numbers->is_read = index + 1 == numbers->count;
	return numbers->is_read || walk->space->calls.count == MAX_NESTING;
}

bool read_resume_data(const struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	struct numbers *numbers = &space->numbers;
	__u64 array = word_at(walk, space->calls.guard + walk->pypy->resume.guard_numbers);

	__builtin_memset(numbers, 0, __builtin_offsetof(struct numbers, bytes));
	numbers->own_instruction = NULL_VARIABLE;
	numbers->address = array + RPYTHON_ARRAY_ITEMS;
	numbers->left = word_at(walk, array + RPYTHON_ARRAY_LENGTH);
	repeat_step(MAX_NUMBERS, number_step, walk);
	return numbers->is_read && space->calls.count >= numbers->frame_objects;
}

__u64 constant_of(const struct pypy_walk *walk, __s32 variable)
{
	__u64 list = word_at(walk, walk->space->calls.guard + walk->pypy->resume.guard_constants);
	__u64 items = word_at(walk, list + RPYTHON_LIST_ARRAY) + RPYTHON_ARRAY_ITEMS;

	return word_at(walk, word_at(walk, items + (variable >> TAG_BITS) * WORD_BYTES) +
				     PYPY_CONSTANT_VALUE);
}

/* A variable that has been spilled stays where it is. One in a register is lost. */
__u64 box_of(const struct pypy_walk *walk, __s32 variable)
{
	struct calls *calls = &walk->space->calls;
	__u64 places = word_at(walk, calls->guard + walk->pypy->resume.guard_places);

	if (!calls->has_spilled ||
	    !read_memory(walk->target, &calls->slot, sizeof(calls->slot),
			 places + RPYTHON_ARRAY_ITEMS +
				 (variable >> TAG_BITS) * sizeof(calls->slot)) ||
	    calls->slot < PYPY_JIT_REGISTER_SLOTS)
		return 0;
	calls->wants_jit_frame = !calls->jit_frame;
	if (!calls->jit_frame)
		return 0;
	return word_at(walk, calls->jit_frame + PYPY_JIT_FRAME_SLOTS + calls->slot * WORD_BYTES);
}

static __u64 id_of(const struct pypy_walk *walk, const struct call *call)
{
	__u64 code;

	if (tag_of(call->variable) == TAG_INTEGER)
		return call->variable >> TAG_BITS;
	if (tag_of(call->variable) == TAG_CONSTANT)
		return constant_of(walk, call->variable);

	/* It is a generator that was made elsewhere. Its code is a constant once it runs that. */
	code = call->code >= 0
		       ? find_object(walk, constant_of(walk, call->code), walk->pypy->code_type)
		       : 0;
	return code ? word_at(walk, code + walk->pypy->code_id) : box_of(walk, call->variable);
}

STEP(id_step, pypy_walk, walk, index)
{
	struct call *call = call_at(walk->space, index);
	__u64 id = id_of(walk, call);

	call->id = id && id == (__u32)id && id % PYPY_ID_STEP == 0 ? id : UNKNOWN_ID;
	return out_of_budget(walk->target);
}

void identify_calls(const struct pypy_walk *walk)
{
	repeat_step(walk->space->calls.count, id_step, walk);
	if (find_wanted_jit_frame(walk))
		repeat_step(walk->space->calls.count, id_step, walk);
}
