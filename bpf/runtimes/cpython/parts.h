/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the files of CPython's walker, and its tests, know of each other. */
#pragma once

#include "runtimes/cpython/walk.h"

/* A thread that waits on one of musl's condition variables sleeps on a list node in its stack. */
#define MUSL_WAITER_NEXT 8
#define MUSL_WAITER_FUTEX 20

/* The copy of the word that holds this address, which may be just past the window. */
static inline void *window_at(struct window *window, __u64 address)
{
	return &window->word[at_most(address - window->span.address, WINDOW_SIZE) / 8];
}

/* Fills in the space's chains. */
void find_thread(const struct cpython_walk *walk, struct cpython_thread_memo *memo);

/* Sets the space's `frame` and `cframe` to a state's innermost, and says whether there is one. */
bool enter_state(const struct cpython_walk *walk, __u64 state);

/* Adds the state that was just entered. False if there are too many. */
bool add_chain(const struct cpython_walk *walk, __u64 state, __u64 height);

/* Whether there is a chain of this state already. */
bool has_chain(const struct cpython_walk *walk, __u64 state);

/* Notes where the owner of the space's `state`, which is in its `state_object`, keeps it. */
void learn_slot(const struct cpython_walk *walk);

/* What a thread has in that place, or 0. From 3.12 it mostly follows a swap of states. */
__u64 state_in_slot(const struct cpython_walk *walk, __u64 thread_id);

/* With what CPython keeps behind it. */
#define MAX_STATE_SIZE 1024

/* Of a state that was just entered and has this thread's ID: whether another thread runs it. */
bool is_lent(const struct cpython_walk *walk, __u64 state);

/* Of any other that was just entered: whether this thread runs it. False if in doubt. */
bool is_borrowed(const struct cpython_walk *walk, __u64 state);

/* Whether the copy of another thread's state makes that worth finding out. */
bool may_be_borrowed(const struct cpython_walk *walk, const struct object *state);

/* No height on the C stack: the frames are on another, or are changing. */
#define HEIGHT_ELSEWHERE (~0ULL)
#define HEIGHT_UNKNOWN (~1ULL)

/* From 3.12: the entry frame that the run at the space's `frame` starts with, or 0. */
__u64 find_entry(const struct cpython_walk *walk, __u64 most_frames);

/* The height on the C stack of what the space's `pointers` ask for. */
__u64 find_pointer(const struct cpython_walk *walk);

/* How far up the C stack the run that starts at the space's `frame` was called. */
__u64 locate_run(const struct cpython_walk *walk);

/* Sets the space's `frame` to the innermost run that is left, or to 0. False if none can tell. */
bool next_run(const struct cpython_walk *walk);

/* The C stack is searched this far at most. */
#define MAX_HEIGHT (256UL << 10)

/*
 * The C stack from here to the next multiple of WINDOW_SIZE. It comes through the text window, so a
 * search starts by emptying that.
 */
const __u64 *stack_words(const struct cpython_walk *walk, __u64 address);

/* If no loop is running this frame, the generator that it belongs to. Otherwise 0. */
__u64 delegating_generator(const struct cpython_walk *walk, const struct object *frame,
			   __u64 address);

/* Sets the space's `frame` to the caller of the throw search's generator. False if in doubt. */
bool find_thrower(const struct cpython_walk *walk);

/*
 * Where a chain ends: goes on to the caller that its greenlet works for, if there is one. Sets
 * `run_ended` if a switch explains why the chain broke off.
 */
bool enter_caller(const struct cpython_walk *walk);

/* A greenlet works for its caller also before its first frame and after its last. */
void add_greenlets_chain(const struct cpython_walk *walk);

/* Brings a frame into the stack window. From 3.11 its callers mostly lie right below it. */
bool read_frame(const struct cpython_walk *walk, __u64 address);

/* Fills in `code_object`. False if this isn't code. */
bool read_code(const struct cpython_walk *walk, __u64 address);

/*
 * The id of that, which the daemon is told the meaning of; 0 if it can't be read. Notes the space's
 * `root` if rules for labels start from there.
 */
__u64 name_code(const struct cpython_walk *walk);

/* Whether some thread runs Python under this state, rather than waits or is in C without the GIL.
 */
bool is_attached(const struct cpython_walk *walk, __u64 state);

/* The state that holds an interpreter's GIL, or from 3.9 the one that last did. It may be gone. */
__u64 gil_holder(const struct cpython_walk *walk, __u64 interpreter);

/* Makes this the thread's `state`, unless it holds the GIL under another. */
void prefer_state(const struct cpython_walk *walk, __u64 state, __u64 interpreter);

/* Adds to the flags of a thread that has a state. */
void note_gil_and_gc(const struct cpython_walk *walk);
