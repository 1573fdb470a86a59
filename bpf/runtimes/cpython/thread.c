/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Finds a thread's PyThreadState. */
#include "runtimes/cpython/parts.h"

#define MAX_THREAD_STATES 131072

/* A list's newest states are searched every time. They are the ones that come and go. */
#define NEWEST_STATES 16
#define MOST_RECHECKED 32 /* times as many: see doubted_states() */

#define SLOT_COUNT (8 * FINGERPRINT_WORDS)

/* Makes the walk start at this state's innermost frame, and says whether there is one. */
static bool enter_thread(const struct cpython_walk *walk, __u64 state)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	const struct object *frame;

	walk->thread->state = state;
	space->thread_interpreter = space->searched;
	space->frame = space->cframe = read_word(walk->target, state + layout->thread_frame);
	if (space->cframe && present(layout->cframe_frame))
		space->frame = read_word(walk->target, space->cframe + layout->cframe_frame);

	/* From 3.15 the chain of a thread that runs no Python is one entry frame. */
	if (!space->frame || !present(layout->frame_owner) || !read_frame(walk, space->frame))
		return space->frame;
	frame = window_at(&space->stack, space->frame);
	if (frame_is_entry(layout, frame) && !field(frame, layout->frame_previous))
		space->frame = 0;
	return space->frame;
}

static __u64 state_in_slot(const struct cpython_walk *walk, __u64 thread_id)
{
	__s64 slot = walk->space->process.state_slot;

	return slot ? read_word(walk->target, thread_id + slot) : 0;
}

/* Whether the thread runs Python under this state, which any pointer may claim to be. */
static bool enter_guess(const struct cpython_walk *walk, __u64 guess)
{
	return guess &&
	       read_word(walk->target, guess + walk->python->layout.thread_id) ==
		       walk->thread->id &&
	       enter_thread(walk, guess);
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

static long try_slot(__u32 index, struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	__s64 slot = THREAD_DATA_END - (__s64)(index * sizeof(__u64));
	__u64 word = FINGERPRINT_WORDS - 1 - index % FINGERPRINT_WORDS;

	if (index % FINGERPRINT_WORDS == 0)
		read_memory(walk->target, &space->buffer, sizeof(space->buffer),
			    state_field(walk, walk->python->layout.thread_id) + slot -
				    word * sizeof(__u64));
	if (space->buffer.word[at_most(word, FINGERPRINT_WORDS - 1)] != space->state)
		return LOOP_CONTINUE;
	space->process.state_slot = slot;
	return LOOP_BREAK;
}

/*
 * A long search for each of many threads would take quadratic time. So note how far from its thread
 * pointer the owner of the state at hand keeps it: the others do the same. Of two such slots, the
 * lower is cleared while the GIL is released.
 */
static void learn_slot(struct cpython_walk *walk)
{
	if (state_in_slot(walk, state_field(walk, walk->python->layout.thread_id)) !=
	    walk->space->state)
		repeat(SLOT_COUNT, try_slot, walk);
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

static long end_search(const struct cpython_walk *walk)
{
	walk->thread->flags = 0;
	return LOOP_BREAK;
}

static long pass_over(struct cpython_walk *walk)
{
	struct cpython_space *space = walk->space;
	__u64 mark = state_mark(walk, space->state, walk->thread->id);
	__u64 next = state_field(walk, walk->python->layout.thread_next);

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
		if (space->one_interpreter &&
		    enter_guess(walk, state_in_slot(walk, walk->thread->id)))
			return end_search(walk);
	}
	space->state = space->until_skip && !--space->until_skip ? space->memo.skip_to : next;
	return LOOP_CONTINUE;
}

/* Both lists have their newest first, and a thread in two interpreters entered the newer last. */
static long search_step(__u32 index, struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct cpython_space *space = walk->space;
	__u64 state = space->state;

	if (!state) {
		end_stretch(walk, 0);
		if (!space->interpreter)
			return end_search(walk);
		space->searched = space->interpreter;
		space->state =
			read_word(walk->target, space->interpreter + layout->interpreter_threads);
		space->interpreter =
			read_word(walk->target, space->interpreter + layout->interpreter_next);
		return out_of_budget(walk->target) ? LOOP_BREAK : LOOP_CONTINUE;
	}

	if (!read_state(walk, state))
		return LOOP_BREAK;
	if (out_of_budget(walk->target)) {
		end_stretch(walk, state);
		return LOOP_BREAK;
	}
	if (state_field(walk, layout->thread_id) != walk->thread->id || is_unstarted(walk))
		return pass_over(walk);
	end_stretch(walk, state);
	space->state = 0;
	return enter_thread(walk, state) ? end_search(walk) : LOOP_CONTINUE;
}

/*
 * The runtime's own lists lead to a thread's state whatever the C library, however the interpreter
 * was loaded, and with or without the GIL. While there is one interpreter, a guess saves the
 * search.
 */
static __noinline void find_state(struct cpython_walk *walk)
{
	const struct cpython_layout *layout = &walk->python->layout;
	struct python_thread *thread = walk->thread;
	struct cpython_space *space = walk->space;
	__u64 known = space->memo.state;
	bool started = read_memory(walk->target, &space->interpreter, sizeof(space->interpreter),
				   thread->bias + walk->python->interpreters);

	space->searched = space->interpreter;
	space->one_interpreter =
		started && !read_word(walk->target, space->interpreter + layout->interpreter_next);
	if (space->one_interpreter && layout->thread_cached &&
	    enter_guess(walk, known ?: state_in_slot(walk, thread->id)))
		return;

	/* Until Python starts, the head's page may never have been touched. That is no loss. */
	thread->flags = started || known ? SAMPLE_NO_THREAD : 0;
	thread->state = space->state = space->frame = space->stretch = 0;
	space->memo_is_kept = false;
	space->memo.searches++;
	if (started)
		repeat(MAX_THREAD_STATES, search_step, walk);
	if (!space->memo_is_kept)
		space->memo.skip_length = 0;
}

void find_thread(struct cpython_walk *walk, struct cpython_thread_memo *memo)
{
	walk->space->memo = *memo;
	find_state(walk);
	*memo = walk->space->memo;
	memo->state = walk->thread->state;
}
