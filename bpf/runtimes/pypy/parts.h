/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the files of PyPy's walker, and its tests, know of each other. */
#pragma once

#include "runtimes/pypy/walk.h"

/* In place of a code object's id: there is a frame, but nothing says whose. */
#define UNKNOWN_ID 1

/* In place of an instruction: no trace runs the frame, so its frame object is up to date. */
#define INTERPRETED (-2)

/* While the collector empties the nursery, an object that it has moved says so, and where to. */
#define MOVED ((__u32)-42)

#define THREAD_READY 42

#define SKIP_LIST_LEVELS 8
#define SKIP_LIST_DATA 8
#define SKIP_LIST_LINKS 16
#define MAX_SKIP_STEPS 256

#define RANGE_WORDS (sizeof(struct range) / WORD_BYTES)

/* How much of a registry one sample may search: with interrupts off, and where it may sleep. */
#define SLOTS_IN_INTERRUPT 4096UL
#define SLOTS_IN_TASK (1UL << 20)

/* An id that is not there must not cost a search on every sample. */
#define SLOTS_PER_SAMPLE 64
#define LAPS_ON_CREDIT 8

enum node_kind {
	NODE_INTERPRETED = 1, /* its value is an id */
	NODE_COMPILED = 3,    /* its value is the trace's stack pointer */
};

enum ending {
	ENDING_JUMP,	/* to the head of a loop, in the outermost function */
	ENDING_RETURN,	/* from the outermost function */
	ENDING_UNKNOWN, /* or anywhere, since the trace grew too long */
};

static inline __u64 word_at(const struct pypy_walk *walk, __u64 address)
{
	return read_word(walk->target, address);
}

/* Where the object is now, or 0 if it is not of this type. */
__u64 find_object(const struct pypy_walk *walk, __u64 object, __u32 type);

/* Replaces the ids in the frames, and sends what the daemon lacks to name them. */
void name_frames(struct pypy_walk *walk);

/* What samples call the code with this id. */
__u64 key_of(const struct pypy_walk *walk, __u64 id);

/* Gives each named frame that is INTERPRETED the instruction of its frame object, or none. */
void find_instructions(struct pypy_walk *walk);

/* Makes the trace that has this address the space's. Recursion meets the same one again. */
bool find_trace(struct pypy_walk *walk, __u64 pc);

/*
 * A trace calls a function that is not compiled yet through a stub, which has no id in the code
 * map. Its first constant is the code object, though. 0 if the trace is no stub.
 */
__u64 stub_callee(const struct pypy_walk *walk);

/* The function that a call to this address runs. Changes the space's trace. */
__u64 callee_at(struct pypy_walk *walk, __u64 address);

/* Fills in the space's nesting, for this offset into its trace. */
void find_nesting(struct pypy_walk *walk, __u64 offset);

/* The id at this level, if that is a function inlined into the trace's own, and running. Or 0. */
__u64 inlined_at(const struct nesting *nesting, __u32 level);

/* The rest read the JIT's machine code, in a file for each architecture. */

/* Of a trace's C frame, with the return address. */
__u64 trace_frame_bytes(void);

/* Sets the space's `place`, and its trace, to where the node at hand is running. 0 if unknown. */
void find_place(struct pypy_walk *walk);

/*
 * Calls into the collector stand at a trace's end, outside the range of the function that
 * allocates, and jump back. Given the offset of a return address, says where the call belongs.
 */
__u64 home_of_call(struct pypy_walk *walk, __u64 offset);

/* Whether this is the return from the helper that interprets the rest of a trace that gave up. */
bool returns_from_helper(struct pypy_walk *walk, __u64 offset);

/* Whether the call at the space's `place` is the last thing that the innermost function does. */
bool is_last_call(const struct pypy_space *space);

/* Leaves in the excerpt where the last two calls before this offset lead. */
void follow_calls(struct pypy_walk *walk, __u64 offset);

enum ending bridge_ending(struct pypy_walk *walk);
