/* Following a coroutine down through all that it awaits. From 3.10. */
#pragma once

#include "runtime/cpython/frames.h"

enum coroutine_state {
	COROUTINE_UNREADABLE,
	COROUTINE_FOREIGN,   /* compiled by Cython, say: it has no frames */
	COROUTINE_SUSPENDED, /* or not yet started */
	COROUTINE_EXECUTING,
	COROUTINE_FINISHED,
};

struct await_chain {
	enum coroutine_state state;
	python_frames frames; /* from the outermost on */
	bool cut;	      /* there are more than MAX_PYTHON_FRAMES */

	/* The first argument of asyncio's wait(), wait_for() or TaskGroup, if it ends in one. */
	uint64_t subject;
};

/* One reading, in place of what the chain held. The thread is the one that would execute it. */
void await_chain_read(struct target *target, struct code_cache *cache, uint64_t coroutine,
		      uint64_t thread_state, struct await_chain *chain);

/*
 * Whether a second reading bears out the first. An executing chain never holds still at its leaf,
 * so it is shortened to the part that did.
 */
bool await_chain_confirm(struct await_chain *chain, const struct await_chain *again);
