/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds a thread's PyThreadState, and its innermost frame. */
#pragma once

#include "unwind/cpython_code.h"

#define MAX_THREAD_STATES 32768

/* Above the thread pointer lie the C library's first keys, and below it the thread-locals. */
#define HIGHEST_SLOT 0x600
#define SLOT_COUNT 224

/* Brings a frame into the stack window. From 3.11 its callers mostly lie right below it. */
static __always_inline bool read_frame(const struct cpython_walk *walk, __u64 address)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct window *stack = &walk->space->stack;
	__u64 below = layout->frame_lasti_unit
			      ? 0
			      : at_most(address % PAGE_SIZE, WINDOW_SIZE - CPYTHON_OBJECT_MAX);

	return address % 8 == 0 &&
	       (window_has(stack, address, layout->frame_size) ||
		window_fill(walk, stack, address - below, below + layout->frame_size));
}

static __always_inline bool is_entry_frame(const struct cpython_layout *layout,
					   const struct object *frame)
{
	return present(layout->frame_owner) &&
	       (__u8)field(frame, layout->frame_owner) >= layout->frame_entry_owner;
}

/* Makes the walk start at this state's innermost frame, and says whether there is one. */
static __always_inline bool enter_thread(const struct cpython_walk *walk, __u64 state)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *frame;

	space->thread_state = state;
	space->thread_interpreter = space->searched;
	space->frame = space->cframe = read_word(walk->target, state + layout->thread_frame);
	if (space->cframe && present(layout->cframe_frame))
		space->frame = read_word(walk->target, space->cframe + layout->cframe_frame);

	/* From 3.15 the chain of a thread that runs no Python is one entry frame. */
	if (!space->frame || !present(layout->frame_owner) || !read_frame(walk, space->frame))
		return space->frame;
	frame = window_at(&space->stack, space->frame);
	if (is_entry_frame(layout, frame) && !field(frame, layout->frame_previous))
		space->frame = 0;
	return space->frame;
}

/* The state of a thread that this one is just starting. */
static __always_inline bool is_unstarted(const struct cpython_walk *walk, __u64 state)
{
	__u16 started = walk->python->layout.thread_started;

	return present(started) && !(__u32)read_word(walk->target, state + started);
}

/* Both lists have their newest first, and a thread in two interpreters entered the newer last. */
static long search_step(__u32 index __attribute__((unused)), struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	__u64 state = space->thread, id;

	if (!state) {
		if (!space->interpreter) {
			space->flags = 0;
			return LOOP_BREAK;
		}
		space->searched = space->interpreter;
		space->thread =
			read_word(walk->target, space->interpreter + layout->interpreter_threads);
		space->interpreter =
			read_word(walk->target, space->interpreter + layout->interpreter_next);
		return LOOP_CONTINUE;
	}

	if (!read_memory(walk->target, &id, sizeof(id), state + layout->thread_id))
		return LOOP_BREAK;
	if (id != space->thread_id || is_unstarted(walk, state)) {
		space->passed_over++;
		space->thread = read_word(walk->target, state + layout->thread_next);
		return LOOP_CONTINUE;
	}
	space->thread = 0;
	if (!enter_thread(walk, state))
		return LOOP_CONTINUE;
	space->flags = 0;
	return LOOP_BREAK;
}

static long try_slot(__u32 index, struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	__s64 slot = HIGHEST_SLOT - (__s64)(index * sizeof(__u64));

	if (read_word(walk->target, space->thread_id + slot) != space->thread_state)
		return LOOP_CONTINUE;
	space->state_slot = slot;
	return LOOP_BREAK;
}

/*
 * A search for each of many threads would take quadratic time. So after a long one, note how far
 * from the thread pointer this thread keeps its state: the others do the same. Of two such slots,
 * the lower is cleared while the GIL is released.
 */
static __always_inline void learn_slot(struct cpython_walk *walk)
{
	if (walk->space->thread_state && walk->space->passed_over > SLOT_COUNT)
		repeat(SLOT_COUNT, try_slot, walk);
}

static __always_inline __u64 state_in_slot(const struct cpython_walk *walk)
{
	const struct cpython_space *space = walk->space;

	return space->state_slot ? read_word(walk->target, space->thread_id + space->state_slot)
				 : 0;
}

/* Whether the thread runs Python under this state, which any pointer may claim to be. */
static __always_inline bool enter_guess(const struct cpython_walk *walk, __u64 guess)
{
	return guess &&
	       read_word(walk->target, guess + walk->python->layout.thread_id) ==
		       walk->space->thread_id &&
	       enter_thread(walk, guess);
}

/*
 * The runtime's own lists lead to a thread's state whatever the C library, however the interpreter
 * was loaded, and with or without the GIL. While there is one interpreter, a guess saves the
 * search.
 */
static __always_inline void find_thread(struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	__u64 known = space->thread_state;
	bool started = read_memory(walk->target, &space->interpreter, sizeof(space->interpreter),
				   space->bias + walk->python->interpreters);

	space->searched = space->interpreter;
	if (started && layout->thread_cached &&
	    !read_word(walk->target, space->interpreter + layout->interpreter_next) &&
	    enter_guess(walk, known ?: state_in_slot(walk)))
		return;

	/* Until Python starts, the head's page may never have been touched. That is no loss. */
	space->flags = started || known ? SAMPLE_NO_THREAD : 0;
	space->thread_state = space->thread = space->frame = space->passed_over = 0;
	if (started)
		repeat(MAX_THREAD_STATES, search_step, walk);
	if (layout->thread_cached)
		learn_slot(walk);
}
