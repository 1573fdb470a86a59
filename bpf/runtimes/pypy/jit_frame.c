/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The object that holds a running trace's variables. The collector moves it, and keeps track of it
 * on its shadow stack. That has the traces' objects in the order of their nodes, among others.
 */
#include "runtimes/pypy/parts.h"

#define MAX_ROOTS 512 /* in one sample */

static long root_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	struct roots *roots = &space->roots;
	__u64 object;

	if (roots->visited >= MAX_ROOTS || out_of_budget(walk->target))
		return LOOP_BREAK;
	object = word_at(walk, roots->top - ++roots->visited * WORD_BYTES);
	if (!is_address(object))
		return LOOP_CONTINUE;
	object = find_object(walk, object, walk->pypy->frames.jit_frame_type);
	if (!object || word_at(walk, object + PYPY_JIT_FRAME_EXIT) ||
	    roots->jit_frames++ < space->traces ||
	    (space->calls.is_exact &&
	     word_at(walk, object + PYPY_JIT_FRAME_GUARD) != space->calls.guard))
		return LOOP_CONTINUE;
	space->calls.jit_frame = object;
	return LOOP_BREAK;
}

bool find_jit_frame(struct pypy_walk *walk)
{
	const struct python_thread *thread = walk->thread;
	struct pypy_space *space = walk->space;
	__u64 holder;

	if (space->calls.jit_frame || !walk->pypy->frames.root_stack_top)
		return space->calls.jit_frame;

	/* The shadow stack is that of the last thread to hold the GIL. */
	holder = word_at(walk, thread->bias + walk->pypy->gil);
	if (holder != thread->id && (holder || !space->calls.is_exact))
		return false;
	space->roots.top = word_at(walk, thread->bias + walk->pypy->frames.root_stack_top);
	repeat(MAX_ROOTS, root_step, walk);
	return space->calls.jit_frame;
}

bool find_wanted_jit_frame(struct pypy_walk *walk)
{
	struct calls *calls = &walk->space->calls;

	if (!calls->wants_jit_frame)
		return false;
	calls->wants_jit_frame = false;
	return find_jit_frame(walk);
}
