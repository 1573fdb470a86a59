/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a thread has to do with the GIL and with the garbage collector. */
#include "runtimes/cpython/parts.h"

#define GC_STATISTICS_WORDS 9 /* three counts for each of three generations */

#define MAX_WAITERS 4096
#define NEAR_STACK_POINTER 4096

static bool state_flag(const struct cpython_walk *walk, __u64 state, __u16 offset, __u16 mask)
{
	return present(offset) && read_word(walk->target, state + offset) & mask;
}

/* Up to 3.11. */
static __u64 current_state(const struct cpython_walk *walk)
{
	return read_word(walk->target, walk->space->runtime_bias + walk->python->current);
}

static bool state_holds_gil(const struct cpython_walk *walk, __u64 state)
{
	const struct cpython *python = walk->python;

	if (python->current)
		return current_state(walk) == state;
	return state_flag(walk, state, python->layout.thread_gil, python->layout.thread_gil_mask);
}

static bool holds_gil(const struct cpython_walk *walk)
{
	return state_holds_gil(walk, walk->thread->state);
}

bool is_attached(const struct cpython_walk *walk, __u64 state)
{
	const struct cpython_layout *layout = &walk->python->layout;

	return present(layout->thread_status) ? state_flag(walk, state, layout->thread_status,
							   layout->thread_attached_mask)
					      : state_holds_gil(walk, state);
}

void prefer_state(const struct cpython_walk *walk, __u64 state, __u64 interpreter)
{
	if (walk->thread->state && holds_gil(walk))
		return;
	walk->thread->state = state;
	walk->space->thread_interpreter = interpreter;
}

static __u64 gil_address(const struct cpython_walk *walk, __u64 interpreter)
{
	const struct cpython *python = walk->python;

	if (present(python->layout.interpreter_gil))
		return read_word(walk->target, interpreter + python->layout.interpreter_gil);
	if (python->gil_is_pointer)
		return read_word(walk->target, walk->space->runtime_bias + python->gil);
	return walk->space->runtime_bias + python->gil;
}

__u64 gil_holder(const struct cpython_walk *walk, __u64 interpreter)
{
	__u16 holder = walk->python->layout.gil_holder;
	__u64 current = walk->python->current ? current_state(walk) : 0;

	return current || !present(holder)
		       ? current
		       : read_word(walk->target, gil_address(walk, interpreter) + holder);
}

STEP(next_waiter, cpython_walk, walk, index)
{
	__u64 next = read_word(walk->target, walk->space->waiter + MUSL_WAITER_NEXT);

	if (!next || out_of_budget(walk->target))
		return LOOP_BREAK;
	walk->space->waiter = next;
	return LOOP_CONTINUE;
}

STEP(find_waiter, cpython_walk, walk, index)
{
	struct cpython_space *space = walk->space;

	if (space->buffer.word[at_most(index, FINGERPRINT_WORDS - 1)] != space->waiter)
		return LOOP_CONTINUE;
	walk->thread->flags |= SAMPLE_GIL_WAIT;
	return LOOP_BREAK;
}

/* Python's other locks are on the heap, so the address that a thread sleeps on gives it away. */
static void note_gil_wait(const struct cpython_walk *walk)
{
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	__u64 gil = gil_address(walk, space->thread_interpreter), size = walk->python->gil_size;

	if (thread->futex - gil < size) {
		thread->flags |= SAMPLE_GIL_WAIT;
		return;
	}
	space->waiter = thread->futex - MUSL_WAITER_FUTEX;
	if (space->waiter % 8 || space->waiter - thread->stack_pointer > NEAR_STACK_POINTER)
		return;
	repeat_step(MAX_WAITERS, next_waiter, walk);
	size = at_most(size, sizeof(space->buffer));
	read_memory(walk->target, &space->buffer, size, gil);
	repeat_step(size / 8, find_waiter, walk);
}

static void note_gil(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;

	if (holds_gil(walk))
		walk->thread->flags |= SAMPLE_HOLDS_GIL;
	else if (state_flag(walk, walk->thread->state, layout->thread_status,
			    layout->thread_attached_mask))
		walk->thread->flags |= SAMPLE_NO_GIL;
	else if (walk->thread->futex)
		note_gil_wait(walk);
}

/*
 * The collector's flag stays set while finalizers run, and they may hand the GIL to other threads.
 * Under the collector's own work the Python stack stands still, so once it is seen to move, the
 * rest of that collection is left to the frames that are running.
 */
static bool stack_stands_still(const struct cpython_walk *walk, __u64 statistics)
{
	struct cpython_space *space = walk->space;
	struct collection *last = &space->process.collection;
	__u64 number, position;

	read_memory(walk->target, &space->buffer, GC_STATISTICS_WORDS * sizeof(__u64), statistics);
	number = hash_buffer(&space->buffer, GC_STATISTICS_WORDS);
	position = hash_mix(space->leaf,
			    walk->thread->frame_count ? walk->thread->frames[0].instruction : 0) |
		   1;

	if (last->number != number)
		*last = (struct collection){number, position};
	else if (last->position != position)
		last->position = 0;
	return last->position;
}

static bool is_collecting(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	const struct cpython_space *space = walk->space;
	__u64 gc = space->thread_interpreter + layout->interpreter_gc;
	__u64 flag = gc + layout->gc_collecting;

	if (!present(layout->interpreter_gc) || !(__u32)read_word(walk->target, flag))
		return false;
	/* Without a GIL, the collector is the thread that has stopped the others. */
	if (present(layout->interpreter_stopper))
		return read_word(walk->target,
				 space->thread_interpreter + layout->interpreter_stopper) ==
		       walk->thread->state;
	if (!holds_gil(walk))
		return false;
	if (present(layout->gc_frame))
		return read_word(walk->target, gc + layout->gc_frame) == space->leaf;
	return stack_stands_still(walk, flag - GC_STATISTICS_WORDS * sizeof(__u64));
}

APART(void, note_gil_and_gc, cpython_walk, walk)
{
	if (walk->thread->wants_gil)
		note_gil(walk);
	if (is_collecting(walk))
		walk->thread->flags |= SAMPLE_GC;
}
