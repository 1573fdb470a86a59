/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the files of PyPy's walker, and its tests, know of each other. */
#pragma once

#include "runtimes/pypy/walk.h"

/* In place of a code object's id: there is a frame, but nothing says whose. */
#define UNKNOWN_ID 1

/* In place of an instruction: no trace runs the frame, so its frame object is up to date. */
#define INTERPRETED (-2)

#define SKIP_LIST_LEVELS 8
#define SKIP_LIST_DATA 8
#define SKIP_LIST_LINKS 16
#define MAX_SKIP_STEPS 256

#define RANGE_WORDS (sizeof(struct range) / WORD_BYTES)
#define MAX_RANGES 4096 /* on the way to one place */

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

/* What a trace is doing. */
enum activity {
	ACTIVITY_RUNS,
	ACTIVITY_CALLS_C,      /* or Python code that has no node */
	ACTIVITY_CALLS_PYTHON, /* which has a node */
};

/* A variable is a number with a tag in its low bits. */
enum tag {
	TAG_CONSTANT,
	TAG_INTEGER,
	TAG_BOX,
	TAG_VIRTUAL,
};

#define TAG_BITS 2
#define NULL_VARIABLE (-4)

static inline enum tag tag_of(__s32 variable)
{
	return variable & ((1 << TAG_BITS) - 1);
}

static inline __u64 word_at(const struct pypy_walk *walk, __u64 address)
{
	return read_word(walk->target, address);
}

/* Whether a word may be an object's address. A read that fails takes long. */
static inline bool is_address(__u64 word)
{
	return word >> 16 && !(word >> 47) && word % WORD_BYTES == 0;
}

/* A call that can run Python code is followed by such a guard, which never gets a bridge. */
static inline bool ends_call(const struct pypy_walk *walk, const struct guard *guard)
{
	return guard->type == walk->pypy->resume.call_guard_type;
}

/* Where the object is now. Leaves its type and first field in the space's `head`. */
__u64 open_object(const struct pypy_walk *walk, __u64 object);

/* Whether the last object to be opened is of this type. */
bool is_open(const struct pypy_walk *walk, __u32 type);

/* Where the object is now, or 0 if it is not of this type. */
__u64 find_object(const struct pypy_walk *walk, __u64 object, __u32 type);

/* Replaces the ids in the frames, and sends what the daemon lacks to name them. */
void name_frames(const struct pypy_walk *walk);

/* What samples call the code with this id. */
__u64 key_of(const struct pypy_walk *walk, __u64 id);

/* Gives each named frame that is INTERPRETED the instruction of its frame object, or none. */
void find_instructions(const struct pypy_walk *walk);

/* Makes the trace that has this address the space's. Recursion meets the same one again. */
bool find_trace(const struct pypy_walk *walk, __u64 pc);

/* A trace calls a function that is not compiled yet through a stub, which calls the interpreter. */
bool is_stub(const struct pypy_walk *walk);

/* The id of the function that the trace was made for, or 0 if that is one of PyPy's own. */
__u64 own_function(const struct pypy_walk *walk);

/* Fills in the space's nesting, for this offset into its trace and the guards that it has. */
void find_nesting(const struct pypy_walk *walk, __u64 offset);

/* Starts the space's guards anew, with the first past this offset that has resume data. */
void find_guard_after(const struct pypy_walk *walk, __u64 offset);
void find_guard_before(const struct pypy_walk *walk);

/* After that: the guard that tests for an exception from the call at the space's `place`, or 0. */
__u64 find_exception_guard(const struct pypy_walk *walk);

/* Lists the calls at the guard of the space's `calls`. Returns false if the innermost are missing.
 */
bool read_resume_data(const struct pypy_walk *walk);

/* Gives each of those an id, which may be UNKNOWN_ID. */
void identify_calls(const struct pypy_walk *walk);

/* The value of a variable of that guard with TAG_CONSTANT, or with TAG_BOX. 0 if out of reach. */
__u64 constant_of(const struct pypy_walk *walk, __s32 variable);
__u64 box_of(const struct pypy_walk *walk, __s32 variable);

/* Notes how far the trace's own function and those calls have come at the guard. */
void read_positions(const struct pypy_walk *walk);

/* Adds the calls that have frame objects, which differ each time that the trace is met. */
void read_stored_positions(const struct pypy_walk *walk);

/* How far one of the space's `calls` has come at the place, or NO_INSTRUCTION. */
__s32 instruction_of_call(const struct pypy_space *space, __u32 level);

/* Sets the `jit_frame` of the space's `calls`, unless it is out of reach. */
bool find_jit_frame(const struct pypy_walk *walk);

/* The same if box_of() has missed it. A search from inside its loop would take too much stack. */
bool find_wanted_jit_frame(const struct pypy_walk *walk);

/* Sets the `link` of the space's `chain` to the frame that entered the innermost trace, or 0. */
void find_frame_below_trace(const struct pypy_walk *walk);

/* Fills in the space's `calls` for its `place`. */
void find_calls(const struct pypy_walk *walk, enum activity activity);

/* The rest read the JIT's machine code, in a file for each architecture. */

/* Of a trace's C frame, with the return address. */
__u64 trace_frame_bytes(void);

/* Sets the space's `place`, and its trace, to where the node at hand is running. 0 if unknown. */
void find_place(const struct pypy_walk *walk);

/*
 * Calls into the collector stand at a trace's end, outside the range of the function that
 * allocates, and jump back. Given the offset of a return address, says where the call belongs.
 */
__u64 home_of_call(const struct pypy_walk *walk, __u64 offset);

/* Whether this is the return from the helper that interprets the rest of a trace that gave up. */
bool returns_from_helper(const struct pypy_walk *walk, __u64 offset);

/* Whether a conditional jump has its target at this offset. */
bool is_branch(const struct pypy_walk *walk, __u64 offset);

/* Whether this part of the trace may have a call, or is too long to look through. */
bool may_have_call(const struct pypy_walk *walk, __u64 offset, __u64 size);
