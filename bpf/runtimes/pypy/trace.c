/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* From an address in JIT-compiled code to the Python functions that are running there. */
#include "runtimes/pypy/parts.h"

#define MAX_RANGES 4096
#define MAX_STUB_BYTES 600

#define GENERATOR_FLAGS 0x2a0 /* CO_GENERATOR, CO_COROUTINE, CO_ASYNC_GENERATOR */

static long skip_step(__u32 index, struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	__u64 next = word_at(walk, space->link + SKIP_LIST_LINKS + space->level * WORD_BYTES);

	if (next && word_at(walk, next) <= space->pc)
		space->link = next;
	else if (!space->level--)
		return LOOP_BREAK;
	return LOOP_CONTINUE;
}

bool find_trace(struct pypy_walk *walk, __u64 pc)
{
	struct pypy_space *space = walk->space;
	struct trace *trace = &space->trace;

	if (pc - trace->start < trace->size)
		return true;
	space->pc = pc;
	space->link = walk->thread->bias + walk->pypy->codemap;
	space->level = SKIP_LIST_LEVELS - 1;
	repeat(MAX_SKIP_STEPS, skip_step, walk);

	trace->start = word_at(walk, space->link);
	read_memory(walk->target, &trace->size, sizeof(*trace) - sizeof(trace->start),
		    word_at(walk, space->link + SKIP_LIST_DATA));
	return space->pc - trace->start < trace->size;
}

__u64 stub_callee(const struct pypy_walk *walk)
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

__u64 callee_at(struct pypy_walk *walk, __u64 address)
{
	if (!find_trace(walk, address))
		return UNKNOWN_ID;
	return stub_callee(walk) ?: word_at(walk, walk->space->trace.ranges);
}

static long range_step(__u32 index, struct pypy_walk *walk)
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
static void find_false_frames(struct pypy_walk *walk)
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

void find_nesting(struct pypy_walk *walk, __u64 offset)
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

__u64 inlined_at(const struct nesting *nesting, __u32 level)
{
	if (level < nesting->inherited && (!level || level >= nesting->running ||
					   level - nesting->first_false < nesting->false_count))
		return 0;
	return nesting->ids[at_most(level, MAX_NESTING - 1)];
}
