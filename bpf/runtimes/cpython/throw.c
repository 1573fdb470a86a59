/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * throw() resumes only the innermost of a chain of generators that await each other. From 3.9 it
 * links the frames of the others, which are said to delegate, without running them.
 */
#include <stddef.h>

#include "runtimes/cpython/parts.h"

#define OWNED_BY_GENERATOR 1

#define MAX_WRAPPERS 4	    /* in a row, such as the awaitables of async generators */
#define SAVED_REGISTERS 256 /* in bytes: how far out of order one call's variables may lie */
#define LOWEST_OBJECT 0x10000
#define OBJECT_ALIGNMENT 16

__u64 delegating_generator(const struct cpython_walk *walk, const struct object *frame,
			   __u64 address)
{
	const struct cpython_layout *layout = &walk->python->layout;
	__u64 generator = 0;

	if (present(layout->frame_generator))
		generator = field(frame, layout->frame_generator);
	else if (present(layout->frame_owner) &&
		 (__u8)field(frame, layout->frame_owner) == OWNED_BY_GENERATOR)
		generator = address - layout->generator_frame;
	if (!generator || frame_is_compiled(layout, frame) ||
	    read_word(walk->target, generator + layout->generator_resumer))
		return 0;
	return generator;
}

/* The rest is for 3.9, which keeps the caller of a delegating frame only in a C variable. */

/* NULL unless a frame is there, which any word may claim. */
static const struct object *frame_at(const struct cpython_walk *walk, __u64 address)
{
	struct cpython_space *space = walk->space;
	__u64 key = hash_mix(hash_mix(0, walk->thread->walk_number), address);
	__u64 *rejected = &space->not_frames[at_most(key % NOT_FRAMES, NOT_FRAMES - 1)];

	if (address < LOWEST_OBJECT || address % OBJECT_ALIGNMENT || *rejected == key ||
	    address - walk->thread->stack_pointer < walk->thread->stack_size)
		return NULL;
	if (read_frame(walk, address) &&
	    field(window_at(&space->stack, address), walk->python->layout.object_type) ==
		    space->throw.frame_type)
		return window_at(&space->stack, address);
	*rejected = key;
	return NULL;
}

static __u64 stack_word(const struct cpython_walk *walk, __u64 height)
{
	return *stack_words(walk, walk->thread->stack_pointer + height);
}

static bool is_executing(const struct cpython_layout *layout, const struct object *frame)
{
	return frame && (__u8)field(frame, layout->frame_executing);
}

static __u64 awaited_by(const struct cpython_walk *walk, __u64 frame)
{
	__u64 top = read_word(walk->target, frame + walk->python->layout.frame_stack_top);

	return top ? read_word(walk->target, top - sizeof(__u64)) : 0;
}

/* throw() passes through a generator that awaits a wrapper of another, but doesn't link it. */
static bool delegates_to(const struct cpython_walk *walk, __u64 frame, __u64 generator)
{
	const struct cpython_layout *layout = &walk->python->layout;
	__u64 awaited = awaited_by(walk, frame);

	for (int i = 0; i < MAX_WRAPPERS && awaited != generator; i++) {
		awaited = awaited_by(walk,
				     read_word(walk->target, awaited + layout->generator_frame));
		awaited = read_word(walk->target, awaited + layout->object_type + sizeof(__u64));
	}
	return awaited == generator;
}

STEP(seek_delegator, cpython_walk, walk, index)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct throw_search *search = &walk->space->throw;
	__u64 height = search->height + index * sizeof(__u64), address, generator;
	const struct object *frame;

	if (height >= walk->thread->stack_size || out_of_budget(walk->target))
		return LOOP_BREAK;
	address = stack_word(walk, height);
	frame = frame_at(walk, address);
	if (!frame || is_executing(layout, frame))
		return LOOP_CONTINUE;
	generator = field(frame, layout->frame_generator);
	if (!generator ||
	    (__u8)read_word(walk->target, generator + layout->generator_state) !=
		    layout->generator_executing ||
	    !delegates_to(walk, address, search->generator))
		return LOOP_CONTINUE;
	walk->space->frame = search->root = address;
	search->height = height - at_most(height, SAVED_REGISTERS);
	return LOOP_BREAK;
}

/* Of the roots that the walk has not passed, one that a throw entered lies inside the thread's. */
static void meet_root(const struct cpython_walk *walk, __u64 root, __u64 caller)
{
	struct throw_search *search = &walk->space->throw;

	if (root == search->root ||
	    (caller && (caller == search->broken[0] || caller == search->broken[1])) ||
	    (!caller && search->in_throw))
		return;
	search->doubt |= search->root && search->in_throw == !!caller;
	search->in_throw = caller;
	walk->space->frame = search->root = root;
}

/*
 * From the stack's end inwards. It has stale words too, but of all that point to an executing
 * frame, only the true callee has the frame so far as its caller.
 */
STEP(seek_callee, cpython_walk, walk, index)
{
	const struct cpython_layout *layout = &walk->python->layout;
	__u64 address = stack_word(walk, walk->thread->stack_size - (index + 1) * sizeof(__u64));
	const struct object *frame = frame_at(walk, address);
	__u64 caller;

	if (is_executing(layout, frame)) {
		caller = field(frame, layout->frame_previous);
		if (caller && caller == walk->space->frame)
			walk->space->frame = address;
		else if (!is_executing(layout, frame_at(walk, caller)))
			meet_root(walk, address, caller);
	}
	return out_of_budget(walk->target) ? LOOP_BREAK : LOOP_CONTINUE;
}

/* The caller is another generator that delegates, or else the innermost frame that is left. */
bool find_thrower(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	struct throw_search *search = &space->throw;
	__u64 words = walk->thread->stack_size / sizeof(__u64);

	if (space->root != search->root)
		search->broken[search->breaks++ % MAX_NESTED_THROWS] = space->root;
	if (search->breaks > MAX_NESTED_THROWS || walk->thread->stack_size > MAX_HEIGHT)
		return false;
	search->frame_type =
		read_word(walk->target, space->root + walk->python->layout.object_type);
	search->root = search->in_throw = search->doubt = space->text.span.size = 0;

	repeat_step(words, seek_delegator, walk);
	if (!space->frame)
		repeat_step(words, seek_callee, walk);
	search->generator = 0;
	space->run_ended = !space->frame;
	return !search->doubt && !out_of_budget(walk->target);
}
