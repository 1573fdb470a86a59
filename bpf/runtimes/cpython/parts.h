/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the files of CPython's walker, and its tests, know of each other. */
#pragma once

#include "runtimes/cpython/walk.h"

/* A thread that waits on one of musl's condition variables sleeps on a list node in its stack. */
#define MUSL_WAITER_NEXT 8
#define MUSL_WAITER_FUTEX 20

/* The copy of the word that holds this address. */
static inline void *window_at(struct window *window, __u64 address)
{
	return &window->word[at_most(address - window->span.address, WINDOW_SIZE) / 8];
}

/* Sets the thread's `state`, and the space's `frame` to its innermost. */
void find_thread(struct cpython_walk *walk, struct cpython_thread_memo *memo);

/* Brings a frame into the stack window. From 3.11 its callers mostly lie right below it. */
bool read_frame(const struct cpython_walk *walk, __u64 address);

/* Fills in `code_object`, and `code_id` or 0 if it has no name yet. False if this isn't code. */
bool visit_code(const struct cpython_walk *walk, __u64 address);

/* Adds to the flags of a thread that has a state. */
void note_gil_and_gc(struct cpython_walk *walk);
