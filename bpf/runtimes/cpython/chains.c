/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A thread that has called from one interpreter into another has a chain of frames in each, and no
 * link between them. The C stack tells their order.
 */
#include "runtimes/cpython/parts.h"

#define BLOCK_SIZE 128UL /* less than one call of Python takes of the C stack */
#define MAX_STATE_SIZE 1024
#define UNREADABLE 1 /* as a frame's address */

static struct chain *chain_at(struct cpython_space *space, __u64 index)
{
	return &space->chains[at_most(index, MAX_CHAINS - 1)];
}

/* A state holds the root of its cframes. A greenlet's first one comes right after that. */
static bool is_outermost_cframe(const struct cpython_walk *walk, __u64 state)
{
	__u64 cframe = walk->space->cframe;

	return cframe - state < MAX_STATE_SIZE ||
	       read_word(walk->target, cframe + walk->python->layout.cframe_previous) - state <
		       MAX_STATE_SIZE;
}

bool enter_state(const struct cpython_walk *walk, __u64 state)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *frame;

	space->frame = space->cframe = read_word(walk->target, state + layout->thread_frame);
	if (space->cframe && present(layout->cframe_frame)) {
		space->frame = read_word(walk->target, space->cframe + layout->cframe_frame);
		/* A cframe is linked before it is filled in. */
		if (!space->frame && !is_outermost_cframe(walk, state))
			space->frame = UNREADABLE;
		return space->frame;
	}

	/* From 3.15 the chain of a thread that runs no Python is one entry frame. */
	if (!space->frame || !present(layout->frame_entry_owner) || !read_frame(walk, space->frame))
		return space->frame;
	frame = window_at(&space->stack, space->frame);
	return !frame_is_entry(layout, frame) || field(frame, layout->frame_previous);
}

bool add_chain(const struct cpython_walk *walk, __u64 state, __u64 height)
{
	struct cpython_space *space = walk->space;

	*chain_at(space, space->chain_count) = (struct chain){
		state, space->searched, space->frame, space->frame, space->cframe, height};
	return ++space->chain_count <= MAX_CHAINS;
}

static __u64 height_of(const struct python_thread *thread, __u64 address)
{
	__u64 height = address - thread->stack_pointer;

	return height < thread->stack_size ? height : HEIGHT_ELSEWHERE;
}

static long seek_entry(__u32 index, struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *frame;

	if (!space->probe || out_of_budget(walk->target) || !read_frame(walk, space->probe))
		return LOOP_BREAK;
	frame = window_at(&space->stack, space->probe);
	if (frame_is_entry(layout, frame)) {
		space->height = height_of(walk->thread, space->probe);
		return LOOP_BREAK;
	}
	space->probe = field(frame, layout->frame_previous);
	return LOOP_CONTINUE;
}

static bool block_has(const __u64 *block, __u64 word)
{
	for (__u64 i = 0; i < BLOCK_SIZE / sizeof(*block); i++)
		if (block[i] == word)
			return true;
	return false;
}

static long seek_pointer(__u32 index, struct cpython_walk *walk)
{
	const struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	__u64 address = (thread->stack_pointer + (index + 1) * BLOCK_SIZE - 1) & -BLOCK_SIZE;
	__u64 height = height_of(thread, address);

	if (height != HEIGHT_ELSEWHERE && !block_has(stack_words(walk, address), space->probe))
		return out_of_budget(walk->target) ? LOOP_BREAK : LOOP_CONTINUE;
	if (height == HEIGHT_ELSEWHERE || !space->then) {
		space->height = height;
		return LOOP_BREAK;
	}
	space->probe = space->then;
	space->then = 0;
	return LOOP_CONTINUE;
}

/* The height of the first pointer to a frame, or of the first to another one above that. */
static __u64 find_pointer(struct cpython_walk *walk, __u64 frame, __u64 then)
{
	struct cpython_space *space = walk->space;

	space->probe = frame;
	space->then = then;
	space->height = HEIGHT_UNKNOWN;
	space->text.span.size = 0;
	repeat(MAX_HEIGHT / BLOCK_SIZE, seek_pointer, walk);
	return space->height;
}

/* Before 3.11 nothing marks a call on the C stack, but the caller keeps a pointer to the frame. */
__u64 locate_run(struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	if (layout->frame_lasti_unit)
		return find_pointer(walk, space->frame, 0);
	if (present(layout->frame_is_entry))
		return height_of(walk->thread, space->cframe);
	space->probe = space->frame;
	space->height = HEIGHT_UNKNOWN;
	repeat(MAX_FRAME_STEPS, seek_entry, walk);
	return space->height;
}

static long prefer_lower(__u32 index, struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	const struct chain *chain = chain_at(space, index);
	const struct chain *best = chain_at(space, space->chain_at_hand);

	if (chain->frame && chain->height == HEIGHT_UNKNOWN)
		space->height = HEIGHT_UNKNOWN;
	if (chain->frame && (!best->frame || chain->height < best->height))
		space->chain_at_hand = index;
	return LOOP_CONTINUE;
}

bool next_run(struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	struct chain *chain = chain_at(space, space->chain_at_hand);

	chain->frame = space->frame;
	chain->cframe = space->cframe;
	if (space->frame)
		chain->height = locate_run(walk);

	space->height = 0;
	repeat(space->chain_count, prefer_lower, walk);
	if (space->height == HEIGHT_UNKNOWN)
		return false;
	chain = chain_at(space, space->chain_at_hand);
	space->frame = chain->frame;
	space->cframe = chain->cframe;
	if (!space->root)
		space->innermost_chain = space->chain_at_hand;

	/* Before 3.11 a run is a whole chain, so the next must not have been called amid the last.
	 */
	return !walk->python->layout.frame_lasti_unit || !space->root || !space->frame ||
	       find_pointer(walk, space->root, space->frame) < MAX_HEIGHT;
}
