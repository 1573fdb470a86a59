/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A state keeps the ID of its maker, whichever thread runs it. Its frames belong to the thread
 * whose C stack has the call of the innermost.
 */
#include "runtimes/cpython/parts.h"

#define USUAL_STACK_SIZE (8UL << 20)
#define NEAR (16UL << 10)
#define MAX_GREENLET_MOVE (64UL << 10)
#define MAX_LIST_STEPS 4096
#define BRIEF_SEARCH 64 /* frames, in a process that is not known to lend states */

/* Rather than on a fiber's, a goroutine's or a signal handler's. */
static bool is_on_own_stack(const struct python_thread *thread)
{
	return thread->stack_end - thread->stack_pointer < USUAL_STACK_SIZE;
}

static bool is_on_stack(const struct python_thread *thread, __u64 address)
{
	return thread->stack_end &&
	       address - thread->stack_pointer <
		       (is_on_own_stack(thread) ? thread->stack_end - thread->stack_pointer : NEAR);
}

/* While greenlets are switched, the frames are those of one and the pointer is the other's. */
static bool may_be_on_stack(const struct python_thread *thread, __u64 address)
{
	if (is_on_stack(thread, address) || thread->stack_pointer - address < MAX_GREENLET_MOVE)
		return true;
	return !is_on_own_stack(thread) &&
	       (!thread->stack_end || thread->stack_end - address < USUAL_STACK_SIZE ||
		address - thread->stack_pointer < USUAL_STACK_SIZE);
}

/* From 3.11: the record of the innermost call from C. 0 if none is found, as under Nuitka. */
static __u64 innermost_call(const struct cpython_walk *walk, __u64 state)
{
	const struct cpython_space *space = walk->space;
	__u32 most = space->process.has_lent || space->interpreter ? MAX_FRAME_STEPS : BRIEF_SEARCH;
	__u64 call =
		present(walk->python->layout.cframe_frame) ? space->cframe : find_entry(walk, most);

	return call - state < MAX_STATE_SIZE ? 0 : call;
}

/*
 * Before 3.11 the caller keeps a pointer to the frame. That can still be in a register, so one to
 * the frame before serves too. HEIGHT_UNKNOWN if there need be neither.
 */
static __u64 leaf_height(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *frame;

	if (!read_frame(walk, space->frame))
		return HEIGHT_UNKNOWN;
	frame = window_at(&space->stack, space->frame);
	if (frame_is_compiled(layout, frame))
		return HEIGHT_UNKNOWN;
	space->pointers = (struct pointer_search){.to = space->frame,
						  .or_to = field(frame, layout->frame_previous),
						  .ceiling = MAX_HEIGHT};
	return find_pointer(walk);
}

static __u64 pointer_height(const struct cpython_walk *walk, __u64 to, __u64 ceiling)
{
	walk->space->pointers = (struct pointer_search){.to = to, .ceiling = ceiling};
	return find_pointer(walk);
}

STEP(seek_root, cpython_walk, walk, index)
{
	struct cpython_space *space = walk->space;
	const struct object *frame;

	if (!space->probe || out_of_budget(walk->target) || !read_frame(walk, space->probe))
		return LOOP_BREAK;
	frame = window_at(&space->stack, space->probe);
	if (!delegating_generator(walk, frame, space->probe))
		space->root = space->probe;
	space->probe = field(frame, walk->python->layout.frame_previous);
	return LOOP_CONTINUE;
}

/* Threads reuse each other's frames, so a stack has stale pointers to them. Seldom to a root. */
static __u64 root_height(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;

	space->probe = space->root = space->frame;
	repeat_step(MAX_FRAME_STEPS, seek_root, walk);
	return pointer_height(walk, space->root, MAX_HEIGHT);
}

STEP(seek_sibling, cpython_walk, walk, index)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	space->probe = read_word(walk->target, space->probe + layout->thread_next);
	if (space->probe ? read_word(walk->target, space->probe + layout->thread_id) == space->maker
			 : !index)
		space->maker = 0;
	return space->probe && space->maker && !out_of_budget(walk->target) ? LOOP_CONTINUE
									    : LOOP_BREAK;
}

/* Whether it came with its interpreter, or its maker had one already. A pool's states are not. */
static bool is_spare(const struct cpython_walk *walk, __u64 state)
{
	struct cpython_space *space = walk->space;

	space->probe = state;
	space->maker = read_word(walk->target, state + walk->python->layout.thread_id);
	repeat_step(MAX_LIST_STEPS, seek_sibling, walk);
	return !space->maker;
}

APART(bool, is_lent, cpython_walk, walk, state)
{
	const struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	bool is_running = is_attached(walk, state);
	__u64 place;

	/* Had another thread been running it, that one's samples would have told. */
	if (is_running && state == space->memo.state && !space->process.has_lent &&
	    !thread->may_sleep) {
		space->is_running = true;
		return false;
	}
	if (!walk->python->layout.frame_lasti_unit) {
		place = innermost_call(walk, state);
		if (place && !may_be_on_stack(thread, place))
			return true;
	} else if (is_on_own_stack(thread)) {
		place = leaf_height(walk);
		space->own_height = at_most(place, space->own_height);
		if (place < MAX_HEIGHT && space->process.has_lent)
			place = root_height(walk);
		if (place == HEIGHT_ELSEWHERE && !space->pointers.has_holes)
			return true;
	}
	space->is_running |= is_running;
	return false;
}

/* Before 3.11, with three pointers. The first is only looked for where a new call would be. */
static bool has_pointers(const struct cpython_walk *walk, __u64 state)
{
	const struct cpython_space *space = walk->space;
	bool is_known = state == space->memo.borrowed;
	__u64 ceiling =
		is_known || space->interpreter ? MAX_HEIGHT : at_most(space->own_height, NEAR);

	return pointer_height(walk, state, ceiling) < ceiling && leaf_height(walk) < MAX_HEIGHT &&
	       root_height(walk) < MAX_HEIGHT && (is_known || is_spare(walk, state));
}

APART(bool, is_borrowed, cpython_walk, walk, state)
{
	if (walk->python->layout.frame_lasti_unit)
		return walk->thread->stack_end && has_pointers(walk, state);
	return is_on_stack(walk->thread, innermost_call(walk, state));
}

bool may_be_borrowed(const struct cpython_walk *walk, const struct object *state)
{
	const struct cpython_layout *layout = &walk->python->layout;
	const struct cpython_space *space = walk->space;

	if (present(layout->cframe_frame))
		return is_on_stack(walk->thread, field(state, layout->thread_frame));
	if (!field(state, layout->thread_frame) || (space->chain_count && !space->interpreter))
		return false;
	return !field(state, layout->thread_next) ||
	       field(state, layout->thread_id) == walk->thread->main_id ||
	       (present(layout->thread_status) && !space->memo.state &&
		field(state, layout->thread_status) & layout->thread_attached_mask);
}
