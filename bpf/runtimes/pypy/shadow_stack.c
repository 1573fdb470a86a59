/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The collector's shadow stack, by which it keeps track of the objects that it moves. Among others
 * it has those that hold the running traces' variables, in the order of their nodes.
 */
#include "runtimes/pypy/parts.h"

#define MAX_ROOTS 512 /* from the top */

/*
 * Opens the next root, and leaves in the roots' `object` where that is. An odd word says which of
 * those below it are unused, but above the innermost trace any may be left over.
 */
static bool open_root(const struct pypy_walk *walk)
{
	struct roots *roots = &walk->space->roots;
	__u64 word = 0;

	if (roots->visited >= MAX_ROOTS || out_of_budget(walk->target))
		return false;
	roots->visited++;
	roots->unused >>= 1;
	if (!(roots->unused & 1))
		word = word_at(walk, roots->top - roots->visited * WORD_BYTES);
	if (roots->jit_frames && word & 1)
		roots->unused = (__s64)word < 0 ? -word : word;
	roots->object = open_object(walk, word);
	return true;
}

static bool is_running_trace(const struct pypy_walk *walk)
{
	return is_open(walk, walk->pypy->frames.jit_frame_type) &&
	       !word_at(walk, walk->space->roots.object + PYPY_JIT_FRAME_EXIT);
}

STEP(jit_frame_step, pypy_walk, walk, index)
{
	struct pypy_space *space = walk->space;
	struct roots *roots = &space->roots;

	if (!open_root(walk))
		return LOOP_BREAK;
	if (!is_running_trace(walk) || roots->jit_frames++ < space->traces ||
	    (space->calls.is_exact &&
	     word_at(walk, roots->object + PYPY_JIT_FRAME_GUARD) != space->calls.guard))
		return LOOP_CONTINUE;
	space->calls.jit_frame = roots->object;
	return LOOP_BREAK;
}

bool find_jit_frame(const struct pypy_walk *walk)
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
	repeat_step(MAX_ROOTS, jit_frame_step, walk);
	return space->calls.jit_frame;
}

bool find_wanted_jit_frame(const struct pypy_walk *walk)
{
	struct calls *calls = &walk->space->calls;

	if (!calls->wants_jit_frame)
		return false;
	calls->wants_jit_frame = false;
	return find_jit_frame(walk);
}

STEP(frame_step, pypy_walk, walk, index)
{
	struct pypy_space *space = walk->space;

	if (!open_root(walk))
		return LOOP_BREAK;
	space->roots.jit_frames += is_running_trace(walk);
	if (!space->roots.jit_frames || !is_open(walk, walk->pypy->frames.frame_type))
		return LOOP_CONTINUE;
	space->chain.link = space->roots.object;
	return LOOP_BREAK;
}

void find_frame_below_trace(const struct pypy_walk *walk)
{
	const struct pypy *pypy = walk->pypy;
	struct pypy_space *space = walk->space;

	space->chain.link = 0;
	if (!pypy->frames.root_stack_top ||
	    word_at(walk, walk->thread->bias + pypy->gil) != walk->thread->id)
		return;
	space->roots = (struct roots){};
	space->roots.top = word_at(walk, walk->thread->bias + pypy->frames.root_stack_top);
	repeat_step(MAX_ROOTS, frame_step, walk);
}
