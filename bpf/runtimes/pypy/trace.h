/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* From an address in JIT-compiled code to the Python functions that are running there. */
#pragma once

#include "runtimes/pypy/x86_64.h"

#define SKIP_LIST_LEVELS 8
#define SKIP_LIST_DATA 8
#define SKIP_LIST_LINKS 16
#define MAX_SKIP_STEPS 256

#define RANGE_WORDS (sizeof(struct range) / WORD_BYTES)
#define MAX_RANGES 4096
#define MAX_STUB_BYTES 600

#define GENERATOR_FLAGS 0x2a0 /* CO_GENERATOR, CO_COROUTINE, CO_ASYNC_GENERATOR */

static long skip_step(__u32 index __attribute__((unused)), struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 next = word_at(walk, space->link + SKIP_LIST_LINKS + space->level * WORD_BYTES);

	if (next && word_at(walk, next) <= space->pc)
		space->link = next;
	else if (!space->level--)
		return LOOP_BREAK;
	return LOOP_CONTINUE;
}

/* Makes the trace that has this address the space's. Recursion meets the same one again. */
static __always_inline bool find_trace(struct pypy_walk *walk, __u64 pc)
{
	struct pypy_space *space = walk->space;
	struct trace *trace = &space->trace;

	if (pc - trace->start < trace->size)
		return true;
	space->pc = pc;
	space->link = space->bias + walk->pypy->codemap;
	space->level = SKIP_LIST_LEVELS - 1;
	repeat(MAX_SKIP_STEPS, skip_step, walk);

	trace->start = word_at(walk, space->link);
	read_memory(walk->target, &trace->size, sizeof(*trace) - sizeof(trace->start),
		    word_at(walk, space->link + SKIP_LIST_DATA));
	return space->pc - trace->start < trace->size;
}

/*
 * A trace calls a function that is not compiled yet through a stub, which has no id in the code
 * map. Its first constant is the code object, though. 0 if the trace is no stub.
 */
static __always_inline __u64 stub_callee(const struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 code;

	if (space->trace.size > MAX_STUB_BYTES || word_at(walk, space->trace.ranges))
		return 0;
	code = find_object(walk, word_at(walk, space->trace.start), walk->pypy->code_type);
	if (!code)
		return 0;
	space->is_generator = word_at(walk, code + walk->pypy->code_flags) & GENERATOR_FLAGS;
	return word_at(walk, code + walk->pypy->code_id);
}

/* The function that a call to this address runs. Changes the space's trace. */
static __always_inline __u64 callee_at(struct pypy_walk *walk, __u64 address)
{
	if (!find_trace(walk, address))
		return UNKNOWN_ID;
	return stub_callee(walk) ?: word_at(walk, walk->space->trace.ranges);
}

static long range_step(__u32 index __attribute__((unused)), struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	struct nesting *nesting = &space->nesting;
	const struct range *range = &space->range;
	bool is_running;

	if (nesting->next >= space->trace.range_words || nesting->count >= MAX_NESTING ||
	    out_of_budget(walk->target) ||
	    !read_memory(walk->target, &space->range, sizeof(space->range),
			 space->trace.ranges + nesting->next * WORD_BYTES))
		return LOOP_BREAK;
	is_running = range->start <= nesting->offset && nesting->offset < range->end;

	if (!range->start && nesting->next == nesting->inherited * RANGE_WORDS) {
		nesting->inherited++;
		nesting->running += is_running;
		nesting->endless += range->end == space->trace.size;
	} else {
		if (nesting->next == nesting->inherited * RANGE_WORDS)
			nesting->first_callee = range->id;
		if (!is_running) {
			nesting->next = range->after_callees;
			return range->start > nesting->offset ? LOOP_BREAK : LOOP_CONTINUE;
		}
	}
	if (is_running)
		nesting->innermost_end = range->end;
	nesting->ids[at_most(nesting->count++, MAX_NESTING - 1)] = range->id;
	nesting->next += RANGE_WORDS;
	return LOOP_CONTINUE;
}

/*
 * A bridge inherits the functions at the guard that it comes from. But a guard often resumes at an
 * earlier place, before those were called, and bridges hand such errors on. How the bridge ends
 * says how many functions should be left by then, and so how many are false.
 */
static __always_inline void find_false_frames(struct pypy_walk *walk)
{
	struct nesting *nesting = &walk->space->nesting;
	enum ending ending;
	__u64 last;

	if (nesting->running < 2 || !nesting->endless)
		return;
	ending = bridge_ending(walk);
	if (ending == ENDING_UNKNOWN)
		return;
	nesting->false_count =
		at_most(nesting->endless - (ending == ENDING_JUMP), nesting->running - 1);

	/* A bridge that starts by calling the innermost again has made the error itself. */
	last = nesting->ids[at_most(nesting->inherited - 1, MAX_NESTING - 1)];
	nesting->first_false =
		last == nesting->first_callee ? nesting->running - nesting->false_count : 1;
}

/* Fills in the space's nesting, for this offset into its trace. */
static __always_inline void find_nesting(struct pypy_walk *walk, __u64 offset)
{
	struct nesting *nesting = &walk->space->nesting;
	__u64 address = walk->space->trace.start + offset;

	if (nesting->address == address)
		return; /* as in recursion */
	__builtin_memset(nesting, 0, __builtin_offsetof(struct nesting, ids));
	nesting->address = address;
	nesting->offset = offset;
	repeat(MAX_RANGES, range_step, walk);
	find_false_frames(walk);
}

/* The id at this level, if that is a function inlined into the trace's own, and running. Or 0. */
static __always_inline __u64 inlined_at(const struct nesting *nesting, __u32 level)
{
	if (level < nesting->inherited && (!level || level >= nesting->running ||
					   level - nesting->first_false < nesting->false_count))
		return 0;
	return nesting->ids[at_most(level, MAX_NESTING - 1)];
}
