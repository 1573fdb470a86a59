/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The guards next to a place in a trace. A trace starts with a table of the objects that it refers
 * to, which has its guards in order, among constants. Nothing says how long the table is.
 */
#include "runtimes/pypy/parts.h"

#define MAX_SEARCH_STEPS 512
#define MAX_SKIPPED_ENTRIES 48

/* An entry and the least code that uses it. */
#define MIN_BYTES_PER_ENTRY 15

/*
 * Reads the entry that the search is at, or returns false past the table's end. The offset is 0 for
 * a constant; for a guard that has a bridge, since PyPy then forgets where that is; and for one
 * that tests for an exception, which may be out of order in a slow path.
 */
static bool read_entry(const struct pypy_walk *walk)
{
	const struct pypy_resume *resume = &walk->pypy->resume;
	const struct trace *trace = &walk->space->trace;
	struct guard *guard = &walk->space->guards.entry;
	__u64 offset;

	guard->address = word_at(walk, trace->start + walk->space->guards.at * WORD_BYTES);
	if (!is_address(guard->address) || out_of_budget(walk->target))
		return false;
	guard->offset = 0;
	guard->type = word_at(walk, guard->address);
	if (guard->type != resume->guard_type && guard->type != resume->call_guard_type &&
	    guard->type != resume->copied_guard_type)
		return true;
	offset = word_at(walk, guard->address + resume->guard_jump) - trace->start;
	guard->offset = offset < trace->size ? offset : 0;
	return true;
}

/* A binary search, which goes on to the next entry from one without an offset. */
STEP(search_step, pypy_walk, walk, index)
{
	struct guards *guards = &walk->space->guards;

	if (guards->low >= guards->high)
		return LOOP_BREAK;
	if (guards->at >= guards->high || !read_entry(walk) ||
	    guards->entry.offset > guards->offset) {
		guards->high = (guards->low + guards->high) / 2;
	} else if (guards->entry.offset) {
		guards->low = guards->at + 1;
	} else {
		guards->at++;
		return LOOP_CONTINUE;
	}
	guards->at = (guards->low + guards->high) / 2;
	return LOOP_CONTINUE;
}

/* Looks back as far as the last guard that may have lent its resume data. */
STEP(lender_step, pypy_walk, walk, index)
{
	const struct pypy_resume *resume = &walk->pypy->resume;
	struct guards *guards = &walk->space->guards;
	__u64 other =
		word_at(walk, walk->space->trace.start + (guards->at - 1 - index) * WORD_BYTES);
	__u32 type = word_at(walk, other);

	if (type != resume->copied_guard_type &&
	    word_at(walk, other + resume->guard_numbers) == guards->numbers)
		guards->numbers = 0;
	return !guards->numbers || type == resume->guard_type || type == resume->call_guard_type ||
	       out_of_budget(walk->target);
}

/*
 * Whether the guard at hand resumes where it stands. Most have the resume data of an earlier one,
 * and their type says so unless they were merged with another. And a guard that takes no code until
 * it is invalidated may be on either side of a range's end.
 */
static bool is_landmark(const struct pypy_walk *walk)
{
	struct guards *guards = &walk->space->guards;
	const struct guard *guard = &guards->entry;

	if (ends_call(walk, guard))
		return true;
	if (guard->type != walk->pypy->resume.guard_type || !is_branch(walk, guard->offset))
		return false;
	guards->numbers = word_at(walk, guard->address + walk->pypy->resume.guard_numbers);
	repeat_step(at_most(guards->at, MAX_SKIPPED_ENTRIES), lender_step, walk);
	return guards->numbers;
}

STEP(forward_step, pypy_walk, walk, index)
{
	struct guards *guards = &walk->space->guards;

	guards->at = guards->low + index;
	if (!read_entry(walk))
		return LOOP_BREAK;
	if (!guards->entry.offset)
		return LOOP_CONTINUE;
	if (!is_landmark(walk)) {
		guards->is_next = false;
		return LOOP_CONTINUE;
	}
	guards->after = guards->entry;
	return LOOP_BREAK;
}

STEP(backward_step, pypy_walk, walk, index)
{
	struct guards *guards = &walk->space->guards;

	guards->at = guards->low - 1 - index;
	if (!read_entry(walk))
		return LOOP_BREAK;
	if (!guards->entry.offset || !is_landmark(walk))
		return LOOP_CONTINUE;
	guards->before = guards->entry;
	return LOOP_BREAK;
}

void find_guard_after(const struct pypy_walk *walk, __u64 offset)
{
	struct guards *guards = &walk->space->guards;

	__builtin_memset(guards, 0, sizeof(*guards));
	guards->offset = offset;
	guards->high = walk->space->trace.size / MIN_BYTES_PER_ENTRY;
	guards->at = guards->high / 2;
	guards->is_next = true;
	repeat_step(MAX_SEARCH_STEPS, search_step, walk);
	if (guards->low >= guards->high)
		repeat_step(MAX_SKIPPED_ENTRIES, forward_step, walk);
}

void find_guard_before(const struct pypy_walk *walk)
{
	repeat_step(at_most(walk->space->guards.low, MAX_SKIPPED_ENTRIES), backward_step, walk);
}

STEP(exception_step, pypy_walk, walk, index)
{
	const struct pypy_resume *resume = &walk->pypy->resume;
	struct pypy_space *space = walk->space;
	struct guards *guards = &space->guards;
	__u64 distance;

	guards->at = guards->low + index;
	if (!read_entry(walk) || guards->entry.offset)
		return LOOP_BREAK;
	if (guards->entry.type != resume->exception_guard_type)
		return LOOP_CONTINUE;
	distance = word_at(walk, guards->entry.address + resume->guard_jump) - space->place;
	if (distance > EXCERPT_BYTES)
		return LOOP_CONTINUE;
	if (!may_have_call(walk, space->place - space->trace.start, distance))
		guards->exception = guards->entry.address;
	return LOOP_BREAK;
}

__u64 find_exception_guard(const struct pypy_walk *walk)
{
	if (walk->pypy->resume.exception_guard_type)
		repeat_step(MAX_SKIPPED_ENTRIES, exception_step, walk);
	return walk->space->guards.exception;
}
