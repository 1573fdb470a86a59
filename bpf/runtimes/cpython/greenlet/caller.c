/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A greenlet's chain of frames ends at its own first function, even if a caller waits for that. */
#include "runtimes/cpython/parts.h"

/* In the long run only one walk in so many may search. */
#define WALKS_PER_SEARCH 16
#define SEARCHES_IN_A_ROW 16

/*
 * Most threads have no greenlets, and the same root for ever. A greenlet brings another root, so
 * one search for each is enough.
 */
static bool is_worth_a_search(struct cpython_space *space)
{
	struct greenlet_thread_memo *memo = &space->memo.greenlets;
	__u32 root = space->code_address >> 4;

	memo->debt -= at_most(memo->debt, 1);
	if (memo->root == root || memo->debt >= SEARCHES_IN_A_ROW * WALKS_PER_SEARCH)
		return false;
	memo->root = root;
	memo->debt += WALKS_PER_SEARCH;
	return true;
}

static APART(void, find_greenlets, cpython_walk, walk)
{
	struct cpython_space *space = walk->space;

	greenlet_find_thread(walk->target, &walk->python->layout, walk->thread->pointer,
			     &space->greenlet_search);
	space->memo.greenlets.state = space->greenlet_search.found.state;
	if (space->memo.greenlets.state)
		space->process.greenlets = space->greenlet_search.found.layout;
}

/*
 * A switch first notes the frames of the greenlet that it leaves. From 3.12 it unlinks their
 * entries then, the root's too. The thread gets the other's frames next, and that one becomes
 * current last.
 */
static APART(__u64, find_caller, cpython_walk, walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct greenlet_layout *offsets = &space->process.greenlets;
	struct greenlet_state state = greenlet_state_at(walk->target, space->memo.greenlets.state);
	__u64 leaf;

	space->is_in_greenlet = state.current != state.main;
	if (!space->is_in_greenlet && space->run_ended)
		return 0;
	leaf = greenlet_suspended_at(walk->target, layout, offsets, state.current);
	if (leaf ? leaf != space->chains[0].leaf : !space->run_ended)
		return 0;
	space->run_ended = true;
	if (!space->is_in_greenlet)
		return 0;
	return greenlet_caller(walk->target, layout, walk->python->objects.frame_locals, offsets,
			       state.current);
}

bool enter_caller(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;

	if (space->is_in_caller || space->chain_count > 1 ||
	    !greenlets_are_readable(&walk->python->objects))
		return false;
	/* Another CPU may have written back an older memo of the process's. */
	if (space->memo.greenlets.state ? !space->process.greenlets.stack
					: is_worth_a_search(space))
		find_greenlets(walk);
	if (!space->memo.greenlets.state)
		return false;
	space->frame = find_caller(walk);
	space->cframe = 0;
	/* When a greenlet has ended, the thread has its caller's frames before that is current. */
	if (space->frame == space->chains[0].leaf)
		space->frame = 0;
	space->is_in_caller = space->frame;
	return space->frame;
}

void add_greenlets_chain(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	__u64 state = walk->thread->state;

	if (!state || !space->memo.greenlets.state || enter_state(walk, state))
		return;
	space->frame = 0;
	space->searched = space->thread_interpreter;
	add_chain(walk, state, 0);
}
