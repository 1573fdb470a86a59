/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The code map: which trace has an address, and which functions were inlined there. */
#include "runtimes/pypy/parts.h"

#define MAX_STUB_BYTES 600

STEP(skip_step, pypy_walk, walk, index)
{
	struct pypy_space *space = walk->space;
	__u64 next = word_at(walk, space->link + SKIP_LIST_LINKS + space->level * WORD_BYTES);

	if (next && word_at(walk, next) <= space->pc)
		space->link = next;
	else if (!space->level--)
		return LOOP_BREAK;
	return LOOP_CONTINUE;
}

bool find_trace(const struct pypy_walk *walk, __u64 pc)
{
	struct pypy_space *space = walk->space;
	struct trace *trace = &space->trace;

	if (pc - trace->start < trace->size)
		return true;
	space->pc = pc;
	space->link = walk->thread->bias + walk->pypy->codemap;
	space->level = SKIP_LIST_LEVELS - 1;
	repeat_step(MAX_SKIP_STEPS, skip_step, walk);

	trace->start = word_at(walk, space->link);
	read_memory(walk->target, &trace->size, sizeof(*trace) - sizeof(trace->start),
		    word_at(walk, space->link + SKIP_LIST_DATA));
	return space->pc - trace->start < trace->size;
}

bool is_stub(const struct pypy_walk *walk)
{
	const struct trace *trace = &walk->space->trace;

	return trace->size <= MAX_STUB_BYTES && !word_at(walk, trace->ranges) &&
	       find_object(walk, word_at(walk, trace->start), walk->pypy->code_type);
}

__u64 own_function(const struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;

	read_memory(walk->target, &space->range, sizeof(space->range), space->trace.ranges);
	return space->trace.range_words && !space->range.start ? space->range.id : UNKNOWN_ID;
}

STEP(range_step, pypy_walk, walk, index)
{
	struct pypy_space *space = walk->space;
	struct nesting *nesting = &space->nesting;
	const struct guards *guards = &space->guards;
	const struct range *range = &space->range;

	if (nesting->next >= space->trace.range_words || nesting->count >= MAX_NESTING)
		return LOOP_BREAK;
	if (index == MAX_RANGES || out_of_budget(walk->target) ||
	    !read_memory(walk->target, &space->range, sizeof(space->range),
			 space->trace.ranges + nesting->next * WORD_BYTES)) {
		space->calls.lacks_ranges = true;
		return LOOP_BREAK;
	}
	if (range->start > nesting->offset)
		return LOOP_BREAK;
	if (range->end <= nesting->offset) {
		nesting->next = range->after_callees;
		return LOOP_CONTINUE;
	}
	nesting->next += RANGE_WORDS;
	if (!range->id && (index || range->start))
		return LOOP_CONTINUE;

	nesting->ids[at_most(nesting->count++, MAX_NESTING - 1)] = range->id;
	nesting->inherited += !range->start;
	nesting->since_before += range->start <= guards->before.offset;
	nesting->until_after += range->end > guards->after.offset;
	nesting->throughout += !range->start && range->end >= space->trace.size;
	return LOOP_CONTINUE;
}

APART(void, find_nesting, pypy_walk, walk, offset)
{
	struct nesting *nesting = &walk->space->nesting;

	__builtin_memset(nesting, 0, __builtin_offsetof(struct nesting, ids));
	nesting->offset = offset;
	repeat_step(MAX_RANGES + 1, range_step, walk);
}
