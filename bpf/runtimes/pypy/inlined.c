/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The calls that a trace has under way. Resume data is exact, but only at guards. The code map has
 * every place, but lacks delegating generators, and is often wrong about what a bridge starts in.
 * So the nearest guard gives the calls, and the code map those that begin or end on the way from
 * it.
 */
#include "runtimes/pypy/parts.h"

static struct call *innermost(struct calls *calls)
{
	return &calls->list[at_most(calls->count - 1, MAX_NESTING - 1)];
}

static void add_call(struct calls *calls, __u32 id)
{
	calls->count += calls->count < MAX_NESTING;
	*innermost(calls) = (struct call){.id = id, .has_range = true};
}

static APART(void, read_calls, pypy_walk, walk)
{
	struct calls *calls = &walk->space->calls;
	bool is_whole = read_resume_data(walk);

	identify_calls(walk);
	if (is_whole) {
		read_positions(walk);
	} else {
		add_call(calls, UNKNOWN_ID);
		calls->ended = 0;
	}
}

/* A call without a range is starting, ending or delegating, and goes with the one above it. */
STEP(end_step, pypy_walk, walk, index)
{
	struct calls *calls = &walk->space->calls;

	if (!calls->count || (innermost(calls)->has_range && !calls->ended))
		return LOOP_BREAK;
	calls->ended -= innermost(calls)->has_range;
	calls->count--;
	return LOOP_CONTINUE;
}

STEP(compare_step, pypy_walk, walk, index)
{
	struct calls *calls = &walk->space->calls;
	const struct call *call = &calls->list[at_most(index, MAX_NESTING - 1)];

	if (call->has_range)
		calls->differs |=
			call->id !=
			walk->space->nesting.ids[at_most(++calls->with_range, MAX_NESTING - 1)];
	return LOOP_CONTINUE;
}

/* A bridge of a bridge can inherit one call twice, and that looks the same as recursion. */
STEP(begin_step, pypy_walk, walk, index)
{
	const struct nesting *nesting = &walk->space->nesting;
	struct calls *calls = &walk->space->calls;
	__u32 level = calls->shared + index;
	__u32 id = nesting->ids[at_most(level, MAX_NESTING - 1)];

	if (level && level < nesting->inherited &&
	    id == nesting->ids[at_most(level - 1, MAX_NESTING - 1)])
		id = UNKNOWN_ID;
	add_call(calls, id);
	return LOOP_CONTINUE;
}

/*
 * A function is inlined up to its first loop, and its range ends with a call to that. Recursion
 * looks the same but for the caller. Past the range, a mistake only makes that return late.
 */
static bool calls_own_loop(struct pypy_space *space)
{
	const struct nesting *nesting = &space->nesting;
	struct calls *calls = &space->calls;
	__u32 id = nesting->ids[at_most(nesting->count - 1, MAX_NESTING - 1)];

	return calls->count && nesting->count > 1 && innermost(calls)->id == id &&
	       (calls->ended || calls->count == 1 ||
		calls->list[at_most(calls->count - 2, MAX_NESTING - 1)].id != id);
}

/* Takes the calls at the guard, without those that are not under way at the place. */
static void start_from_guard(const struct pypy_walk *walk, const struct guard *guard)
{
	struct pypy_space *space = walk->space;
	struct calls *calls = &space->calls;

	find_nesting(walk, guard->offset);
	calls->guard = guard->address;
	calls->ended = space->nesting.count - calls->shared;
	read_calls(walk);

	if (ends_call(walk, guard) && calls_own_loop(space))
		innermost(calls)->has_range = true;
	repeat_step(MAX_NESTING, end_step, walk);

	/* The innermost has moved on between guard and place. Its callers can't have. */
	calls->placed = at_most(calls->placed, calls->count);
}

/* Adds the calls that the code map has at the place, but not at the guard. */
static void add_ranges(const struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	const struct nesting *nesting = &space->nesting;
	struct calls *calls = &space->calls;

	find_nesting(walk, space->guards.offset);

	/* Where the code map has no function left, it misses any further returns. */
	if (!calls->shared)
		calls->count = calls->placed = 0;
	repeat_step(calls->count, compare_step, walk);

	/* What a bridge has inherited is believed only if the guard bears the rest of that out. */
	if (!calls->shared || (calls->shared < nesting->inherited &&
			       (calls->differs || calls->with_range + 1 != calls->shared))) {
		add_call(calls, UNKNOWN_ID);
		calls->shared = nesting->inherited;
	}
	repeat_step(at_most(nesting->count - calls->shared, MAX_NESTING), begin_step, walk);
	if (nesting->count >= MAX_NESTING)
		add_call(calls, UNKNOWN_ID);
}

static void find_calls_between_guards(const struct pypy_walk *walk)
{
	struct pypy_space *space = walk->space;
	const struct nesting *nesting = &space->nesting;
	const struct guards *guards = &space->guards;
	struct calls *calls = &space->calls;
	bool use_after;
	__u32 count;

	find_guard_before(walk);
	find_nesting(walk, guards->offset);
	count = nesting->count;
	use_after = guards->after.address &&
		    (!guards->before.address || nesting->until_after > nesting->since_before);
	if (use_after || guards->before.address) {
		calls->shared = use_after ? nesting->until_after : nesting->since_before;
		calls->has_spilled = calls->has_stored = !use_after;
		start_from_guard(walk, use_after ? &guards->after : &guards->before);
	} else if (count == 1 && nesting->throughout) {
		/* Had a bridge resumed a call unseen, the return would have ended this range. */
		calls->shared = 1;
	}
	if (count > calls->shared || !(count || calls->guard))
		add_ranges(walk);
	if (calls->lacks_ranges) {
		calls->count = calls->placed = 0;
		add_call(calls, UNKNOWN_ID);
	}
}

/* Whether the C function that the trace is calling is the one that the next guard ends. */
static bool is_guarded_call(const struct pypy_walk *walk)
{
	const struct pypy_space *space = walk->space;
	__u32 count;

	if (find_jit_frame(walk) && word_at(walk, space->calls.jit_frame + PYPY_JIT_FRAME_GUARD) !=
					    space->guards.after.address)
		return false;

	/* That may be left from the last time round, so no range may begin or end on the way. */
	find_nesting(walk, space->guards.after.offset);
	count = space->nesting.count;
	find_nesting(walk, space->guards.offset);
	return space->nesting.count == count && space->nesting.until_after == count &&
	       !space->calls.lacks_ranges;
}

void find_calls(const struct pypy_walk *walk, enum activity activity)
{
	struct pypy_space *space = walk->space;
	const struct guards *guards = &space->guards;
	struct calls *calls = &space->calls;
	__u64 offset = space->place - space->trace.start;

	calls->jit_frame = 0;
	if (calls->is_exact && calls->place == space->place)
		return; /* as in recursion */
	__builtin_memset(calls, 0, __builtin_offsetof(struct calls, list));
	calls->place = space->place;

	if (activity == ACTIVITY_CALLS_C)
		offset = home_of_call(walk, offset);
	find_guard_after(walk, offset);

	calls->is_exact = activity != ACTIVITY_RUNS && guards->is_next &&
			  ends_call(walk, &guards->after) &&
			  (activity == ACTIVITY_CALLS_PYTHON || is_guarded_call(walk));
	if (calls->is_exact) {
		calls->guard = guards->after.address;
		calls->has_spilled = calls->has_stored = true;
		read_calls(walk);
	} else if (activity == ACTIVITY_CALLS_C && find_exception_guard(walk)) {
		calls->guard = guards->exception;
		calls->has_spilled = true;
		read_calls(walk);
	} else {
		find_calls_between_guards(walk);
	}
}
