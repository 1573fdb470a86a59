/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the greenlet package keeps of a thread and of a greenlet, from its release 2.0 on. A
 * greenlet is a Python object that points to a C++ one, its "pimpl". The daemon's readers use this
 * too.
 */
#pragma once

#include "runtimes/cpython/decode.h"

/* Offsets in a pimpl. They differ between releases and builds, so a live one has to tell them. */
struct greenlet_layout {
	__u16 object;
	__u16 stack;	    /* a struct greenlet_stack */
	__u16 main, parent; /* which a main greenlet lacks */
};

/* The end of greenlet's StackState, and the start of its PythonState. */
struct greenlet_stack {
	__u64 start; /* 0 unless it has started and not yet ended */
	__u64 stop;
	__u64 copy, saved; /* what is in the heap while others use the C stack */
	__u64 previous;
	__u64 context;
	__u64 top_frame; /* a frame object; 0 while it runs */
};

/* The start of greenlet's ThreadState. */
struct greenlet_state {
	__u64 main, current;
};

struct greenlet_thread {
	__u64 state, main;
	struct greenlet_layout layout;
};

#define TLS_BLOCK_WORDS 16

struct greenlet_search {
	struct greenlet_thread found;
	__u64 pointer;		/* the thread's */
	__u64 slots, slot_size; /* of its dynamic thread vector */
	__u64 block[TLS_BLOCK_WORDS];
};

static inline bool greenlets_are_readable(const struct object_layout *objects)
{
	return present(objects->thread_context);
}

/* Looks through a thread's variables for `found`, which stays zeroed if it has used no greenlet. */
void greenlet_find_thread(const struct target *target, const struct cpython_layout *layout,
			  __u64 thread_pointer, struct greenlet_search *search);

static inline struct greenlet_state greenlet_state_at(const struct target *target, __u64 address)
{
	struct greenlet_state state;

	read_memory(target, &state, sizeof(state), address);
	return state;
}

__u64 greenlet_pimpl(const struct target *target, const struct cpython_layout *layout,
		     __u64 greenlet);

/* The innermost frame of a suspended greenlet, given its `top_frame`. */
__u64 greenlet_leaf(const struct target *target, const struct cpython_layout *layout,
		    __u64 top_frame);

/* The same given the greenlet. 0 while it runs. */
__u64 greenlet_suspended_at(const struct target *target, const struct cpython_layout *layout,
			    const struct greenlet_layout *offsets, __u64 greenlet);

/*
 * SQLAlchemy runs blocking code in a greenlet, for which a coroutine of this name waits meanwhile.
 * That has the greenlet among its first variables. Other parents, such as gevent's hub, are no
 * callers.
 */
#define GREENLET_SPAWNER "greenlet_spawn"
#define SPAWNER_VARIABLES 8

/* The innermost frame of the caller that a running greenlet works for, or 0. */
__u64 greenlet_caller(const struct target *target, const struct cpython_layout *layout,
		      __u16 locals, const struct greenlet_layout *offsets, __u64 greenlet);
