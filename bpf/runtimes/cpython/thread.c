/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds a thread's PyThreadState. */
#include "runtimes/cpython/parts.h"

#define MAX_THREAD_STATES 131072

/* A list's newest states are searched every time. They are the ones that come and go. */
#define NEWEST_STATES 16
#define MOST_RECHECKED 32 /* times as many: see doubted_states() */

#define SLOT_TRIES 4 /* in so many of a thread's searches, with so many states */

static bool is_own(const struct cpython_walk *walk, __u64 state)
{
	return read_word(walk->target, state + walk->python->layout.thread_id) == walk->thread->id;
}

/* Whether the thread runs Python under this state, which any pointer may claim to be. */
static bool enter_guess(const struct cpython_walk *walk, __u64 guess)
{
	return guess && is_own(walk, guess) && enter_state(walk, guess);
}

/* The state at hand was read into the space's `state_object`. */
static __u64 state_field(const struct cpython_walk *walk, __u16 offset)
{
	return field(&walk->space->state_object, offset);
}

static bool read_state(const struct cpython_walk *walk, __u64 state)
{
	return read_object(walk->target, &walk->space->state_object,
			   walk->python->layout.thread_id + 8, state);
}

/* It will belong to a thread that is just starting, whatever its ID says now. */
static bool is_unstarted(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;

	return !state_field(walk, layout->thread_id) ||
	       (present(layout->thread_started) &&
		!(__u32)state_field(walk, layout->thread_started));
}

/* Tells the state at hand, with its place in the list, from most others at its address. */
static __u64 state_mark(const struct cpython_walk *walk, __u64 state, __u64 seed)
{
	const struct cpython_layout *layout = &walk->python->layout;

	if (!state)
		return seed;
	return hash_mix(hash_mix(hash_mix(seed, state), state_field(walk, layout->thread_id)),
			state_field(walk, layout->thread_next));
}

/* A pool's threads can make their states again and again, with the same marks. */
static __u64 state_seal(const struct cpython_walk *walk, __u64 mark)
{
	__u16 serial = walk->python->layout.thread_serial;

	return present(serial)
		       ? hash_mix(mark, read_word(walk->target, walk->space->state + serial))
		       : mark;
}

/*
 * Before 3.7 nothing gives such a state away, and ours could be among those made again behind it.
 * So every second search goes twice as far before it skips, every fourth four times, and so on.
 */
static __u64 doubted_states(const struct cpython_walk *walk)
{
	__u32 searches = walk->space->memo.searches | MOST_RECHECKED;

	return present(walk->python->layout.thread_serial)
		       ? 0
		       : ((searches & -searches) - 1) * NEWEST_STATES;
}

/*
 * New states go to the head of a list, so a stretch that lacks a thread's state always will. Its
 * next search skips it. That ends at the state, at the list's end, or where the budget ran out. Of
 * several interpreters' stretches, the longest is kept.
 */
static void end_stretch(const struct cpython_walk *walk, __u64 state)
{
	struct cpython_space *space = walk->space;
	struct cpython_thread_memo *memo = &space->memo;

	if (space->stretch && (space->memo_is_of_list || space->passed_over > memo->skip_length)) {
		memo->skip_from = space->stretch;
		memo->skip_to = state;
		memo->skip_check = state_mark(walk, state, space->stretch_seal);
		memo->skip_length = space->passed_over;
		space->memo_is_kept = true;
	}
	space->stretch = space->passed_over = space->until_skip = 0;
	space->memo_is_of_list = false;
}

/* Sets the search to skip the last one's stretch, if that still starts and ends where it did. */
static void meet_stretch(const struct cpython_walk *walk, __u64 seal)
{
	struct cpython_space *space = walk->space;
	const struct cpython_thread_memo *memo = &space->memo;

	if ((memo->skip_to && !read_state(walk, memo->skip_to)) ||
	    state_mark(walk, memo->skip_to, seal) != memo->skip_check)
		return;
	space->memo_is_of_list = true;
	space->until_skip = 1 + doubted_states(walk);
	if (space->passed_over < memo->skip_length)
		space->passed_over = memo->skip_length;
}

/* Whether the thread can have no older state than this one, in the main interpreter. */
static bool is_first(const struct cpython_walk *walk, __u64 state)
{
	__u16 origin = walk->python->layout.thread_origin;

	if (state == walk->space->memo.state || walk->space->interpreter)
		return true;
	return present(origin) ? (__u32)read_word(walk->target, state + origin)
			       : state == state_in_slot(walk, walk->thread->id);
}

/* Past the newest states, a guess saves the rest of the only list. True if the search ends there.
 */
static bool take_shortcut(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	__u64 guess = space->memo.state;

	if (!space->one_interpreter || space->memo.has_several || space->own_states > 1)
		return false;
	if (!guess || !walk->python->layout.thread_cached)
		guess = state_in_slot(walk, walk->thread->id);
	if (guess == space->oldest || !enter_guess(walk, guess))
		guess = 0;
	if (!guess && !(space->chain_count && space->oldest && is_first(walk, space->oldest)))
		return false;
	space->state = guess;
	space->stretch = 0;
	return space->is_last = true;
}

/*
 * Without a GIL, nothing else leads to a state that a thread has borrowed. Its own state would then
 * mislead: that has left the slot, but is still in the outermost frames of its stack.
 */
static bool needs_slot(const struct cpython_walk *walk)
{
	return present(walk->python->layout.thread_status) && !walk->space->process.state_slot &&
	       walk->space->memo.searches <= SLOT_TRIES;
}

static bool may_be_in_slot(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;

	return state_field(walk, layout->thread_id) != walk->thread->id ||
	       state_field(walk, layout->thread_status) & layout->thread_attached_mask;
}

static long pass_over(const struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	__u64 mark = state_mark(walk, space->state, walk->thread->id);
	__u64 next = state_field(walk, walk->python->layout.thread_next);

	if (needs_slot(walk) && space->passed_over < SLOT_TRIES && may_be_in_slot(walk))
		learn_slot(walk);
	space->passed_over += !space->until_skip;
	if (is_unstarted(walk)) {
		space->stretch = space->until_skip = 0;
	} else if (mark == space->memo.skip_from) {
		__u64 seal = state_seal(walk, mark);

		if (!space->stretch) {
			space->stretch = mark;
			space->stretch_seal = seal;
		}
		meet_stretch(walk, seal);
	} else if (space->passed_over >= NEWEST_STATES && !space->stretch) {
		space->stretch = mark;
		space->stretch_seal = state_seal(walk, mark);
		learn_slot(walk);
		if (take_shortcut(walk))
			return LOOP_CONTINUE;
	}
	space->state = space->until_skip && !--space->until_skip ? space->memo.skip_to : next;
	return LOOP_CONTINUE;
}

/* Adds the state that was just entered. False if the thread has too many. */
static bool take_chain(const struct cpython_walk *walk, __u64 state, bool has_own_id)
{
	struct cpython_space *space = walk->space;

	if (!has_own_id) {
		space->borrowed = state;
		space->process.has_lent = true;
	}
	return add_chain(walk, state, space->chain_count ? locate_run(walk) : 0);
}

/* Takes the frames of the state at hand, if they are this thread's. False if it has too many. */
static bool take_state(const struct cpython_walk *walk, bool has_own_id)
{
	struct cpython_space *space = walk->space;

	if (!has_own_id && !may_be_borrowed(walk, &space->state_object))
		return true;
	if (!enter_state(walk, space->state)) {
		if (has_own_id)
			prefer_state(walk, space->state, space->searched);
		return true;
	}
	if (has_own_id ? is_lent(walk, space->state) : !is_borrowed(walk, space->state))
		return true;
	return take_chain(walk, space->state, has_own_id);
}

static long next_list(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;

	end_stretch(walk, 0);
	if (!space->interpreter) {
		walk->thread->flags = 0;
		return LOOP_BREAK;
	}
	space->own_states = 0;
	space->searched = space->interpreter;
	space->state = read_word(walk->target, space->interpreter + layout->interpreter_threads);
	space->interpreter = read_word(walk->target, space->interpreter + layout->interpreter_next);
	return out_of_budget(walk->target) ? LOOP_BREAK : LOOP_CONTINUE;
}

/*
 * A thread's second state in a list is mostly made for one call, so it is among the newest. Its
 * first, if that is found further on, ends the list's search unless it is known to have several.
 */
STEP_APART(search_step, cpython_walk, walk, index)
{
	struct cpython_space *space = walk->space;
	__u64 state = space->state;
	bool own, is_new = !space->stretch;

	if (!state)
		return next_list(walk);
	if (!read_state(walk, state))
		return LOOP_BREAK;
	if (out_of_budget(walk->target)) {
		end_stretch(walk, state);
		return LOOP_BREAK;
	}
	own = state_field(walk, walk->python->layout.thread_id) == walk->thread->id &&
	      !is_unstarted(walk);
	if (!take_state(walk, own))
		return LOOP_BREAK;
	if (own) {
		space->oldest = state;
		space->has_several |= ++space->own_states > 1;
	}
	if (!own || (is_new && !space->is_last))
		return pass_over(walk);

	end_stretch(walk, state);
	space->state = space->memo.has_several || !is_first(walk, state)
			       ? state_field(walk, walk->python->layout.thread_next)
			       : 0;
	return LOOP_CONTINUE;
}

/* Whether the thread has no state but the one that it had. A new one would head the list. */
static bool memo_holds(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_thread_memo *memo = &walk->space->memo;
	__u64 before = memo->newest;

	memo->newest =
		read_word(walk->target, walk->space->interpreter + layout->interpreter_threads);
	return layout->thread_cached && !memo->has_several && memo->newest == before &&
	       (before == memo->state || !is_own(walk, before));
}

/* A thread that is alone in its process needs no ID to know the only state for its own. */
static bool adopt_only_state(const struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	__u64 state =
		read_word(walk->target, walk->space->interpreter + layout->interpreter_threads);

	if (walk->thread->is_alone && walk->space->one_interpreter && state &&
	    !read_word(walk->target, state + layout->thread_next))
		walk->thread->id = read_word(walk->target, state + layout->thread_id);
	return walk->thread->id || !state;
}

/* While there is one interpreter, the last walk's state saves the search. False if it doesn't. */
static APART(bool, guess_state, cpython_walk, walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	__u64 known = space->memo.state;

	space->chain_count = space->oldest = space->has_several = space->one_interpreter = 0;
	if (!read_memory(walk->target, &space->interpreter, sizeof(space->interpreter),
			 space->runtime_bias + walk->python->interpreters)) {
		/* Until Python starts, the head's page may never have been touched. That is no
		 * loss. */
		space->searched = 0;
		thread->flags = known ? SAMPLE_NO_THREAD : 0;
		return true;
	}
	space->searched = space->interpreter;
	space->one_interpreter =
		!read_word(walk->target, space->interpreter + layout->interpreter_next);
	if (!thread->id && !adopt_only_state(walk)) {
		thread->flags = SAMPLE_NO_THREAD;
		return true;
	}
	if (!space->one_interpreter || !memo_holds(walk) || needs_slot(walk) ||
	    !enter_guess(walk, known))
		return false;
	space->oldest = known;
	space->interpreter = 0;
	return is_lent(walk, known) || add_chain(walk, known, 0);
}

/*
 * The runtime's own lists lead to a thread's states whatever the C library, however the interpreter
 * was loaded, and with or without the GIL.
 */
static void search_lists(const struct cpython_walk *walk)
{
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;

	thread->flags = SAMPLE_NO_THREAD;
	space->state = space->stretch = 0;
	space->memo_is_kept = space->is_last = false;
	space->memo.searches++;
	repeat_step(MAX_THREAD_STATES, search_step, walk);
	if (!space->memo_is_kept)
		space->memo.skip_length = 0;
}

enum lead {
	LEAD_MEMO,
	LEAD_GIL,
	LEAD_SLOT,
	LEAD_COUNT,
};

static __u64 state_by_lead(const struct cpython_walk *walk, enum lead lead)
{
	const struct cpython_space *space = walk->space;

	if (lead == LEAD_MEMO)
		return space->memo.borrowed;
	if (space->is_running)
		return 0;
	if (lead == LEAD_SLOT)
		return state_in_slot(walk, walk->thread->id);
	return walk->thread->futex ? 0 : gil_holder(walk, space->searched);
}

/* The search passes over most states, though one may be another's that this thread runs. */
STEP_APART(follow_lead, cpython_walk, walk, lead)
{
	struct cpython_space *space = walk->space;
	__u64 state = state_by_lead(walk, lead), main = space->searched;
	bool has_own_id;

	if (!state || has_chain(walk, state) || !enter_state(walk, state) ||
	    !is_borrowed(walk, state))
		return LOOP_CONTINUE;
	has_own_id = is_own(walk, state);
	space->has_several |= has_own_id;
	space->searched = read_word(walk->target, state + walk->python->layout.thread_interpreter);
	if (!take_chain(walk, state, has_own_id))
		walk->thread->flags = SAMPLE_NO_THREAD;
	space->searched = main;
	return walk->thread->flags ? LOOP_BREAK : LOOP_CONTINUE;
}

static bool recall_state(const struct cpython_walk *walk, const struct cpython_thread_memo *memo)
{
	struct cpython_space *space = walk->space;

	space->memo = *memo;
	space->is_running = space->borrowed = 0;
	space->own_height = MAX_HEIGHT;
	return guess_state(walk);
}

void find_thread(const struct cpython_walk *walk, struct cpython_thread_memo *memo)
{
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;

	if (!recall_state(walk, memo))
		search_lists(walk);
	if (space->searched && !thread->flags && (!space->is_running || memo->borrowed))
		repeat_step(LEAD_COUNT, follow_lead, walk);
	if (thread->flags)
		thread->state = space->chain_count = space->oldest = 0;

	*memo = space->memo;
	memo->state = space->oldest;
	memo->has_several = space->has_several;
	memo->borrowed = space->borrowed ?: memo->borrowed;
}
