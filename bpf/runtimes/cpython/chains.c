/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A thread that has called from one interpreter into another has a chain of frames in each, and no
 * link between them. The C stack tells their order.
 */
#include "runtimes/cpython/parts.h"

#define BLOCK_SIZE 128UL /* less than one call of Python takes of the C stack */
#define UNREADABLE 1	 /* as a frame's address */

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

APART(bool, enter_state, cpython_walk, walk, state)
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

bool has_chain(const struct cpython_walk *walk, __u64 state)
{
	for (__u64 i = 0; i < MAX_CHAINS; i++)
		if (walk->space->chains[i].state == state)
			return i < walk->space->chain_count;
	return false;
}

static __u64 height_of(const struct python_thread *thread, __u64 address)
{
	__u64 height = address - thread->stack_pointer;

	return height < thread->stack_size ? height : HEIGHT_ELSEWHERE;
}

STEP(seek_entry, cpython_walk, walk, index)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	__u64 address = space->probe;
	const struct object *frame;

	if (!address || out_of_budget(walk->target) || !read_frame(walk, address))
		return LOOP_BREAK;
	frame = window_at(&space->stack, address);
	if (frame_is_entry(layout, frame)) {
		space->entry = address;
		return LOOP_BREAK;
	}
	space->probe = field(frame, layout->frame_previous);
	return LOOP_CONTINUE;
}

APART(__u64, find_entry, cpython_walk, walk, most_frames)
{
	walk->space->probe = walk->space->frame;
	walk->space->entry = 0;
	repeat_step(most_frames, seek_entry, walk);
	return walk->space->entry;
}

static bool block_has(const __u64 *block, __u64 word)
{
	for (__u64 i = 0; word && i < BLOCK_SIZE / sizeof(*block); i++)
		if (block[i] == word)
			return true;
	return false;
}

STEP(seek_pointer, cpython_walk, walk, index)
{
	const struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	struct pointer_search *search = &space->pointers;
	__u64 address = (thread->stack_pointer + (index + 1) * BLOCK_SIZE - 1) & -BLOCK_SIZE;
	__u64 height = height_of(thread, address);

	if (height != HEIGHT_ELSEWHERE) {
		const __u64 *block = stack_words(walk, address);

		search->has_holes |= !space->text.span.size;
		if (!block_has(block, search->to) && !block_has(block, search->or_to))
			return out_of_budget(walk->target) ? LOOP_BREAK : LOOP_CONTINUE;
	}
	if (height == HEIGHT_ELSEWHERE || !search->then) {
		space->height = height;
		return LOOP_BREAK;
	}
	search->to = search->then;
	search->then = 0;
	return LOOP_CONTINUE;
}

APART(__u64, find_pointer, cpython_walk, walk)
{
	struct cpython_space *space = walk->space;

	space->height = HEIGHT_UNKNOWN;
	space->text.span.size = 0;
	repeat_step(space->pointers.ceiling / BLOCK_SIZE, seek_pointer, walk);
	return space->height;
}

/* The height of the first pointer to a frame, or of the first to another one above that. */
static __u64 frame_height(const struct cpython_walk *walk, __u64 frame, __u64 then)
{
	walk->space->pointers =
		(struct pointer_search){.to = frame, .then = then, .ceiling = MAX_HEIGHT};
	return find_pointer(walk);
}

/* Before 3.11 nothing marks a call on the C stack, but the caller keeps a pointer to the frame. */
__u64 locate_run(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	__u64 entry;

	if (layout->frame_lasti_unit)
		return frame_height(walk, space->frame, 0);
	entry = present(layout->frame_is_entry) ? space->cframe : find_entry(walk, MAX_FRAME_STEPS);
	return entry ? height_of(walk->thread, entry) : HEIGHT_UNKNOWN;
}

STEP(prefer_lower, cpython_walk, walk, index)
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

bool next_run(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	struct chain *chain = chain_at(space, space->chain_at_hand);

	chain->frame = space->frame;
	chain->cframe = space->cframe;
	if (space->frame)
		chain->height = locate_run(walk);

	space->height = 0;
	repeat_step(space->chain_count, prefer_lower, walk);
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
	       frame_height(walk, space->root, space->frame) < MAX_HEIGHT;
}
