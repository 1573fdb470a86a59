/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How much a look counts for the wait that it finds. Looks are due at random moments, so each is
 * worth its period, and one that is late for reasons of its own is as random as ever. But on a
 * thread's own CPU, brood's turn comes just when the thread blocks. There a look counts only for
 * the wait that was under way when it was due, as the scheduler's timestamps tell.
 */
#pragma once

#include "core/globals.h"

/*
 * A look can be due in a wait that ends before it is read. Every wait loses about as much that way,
 * so such looks are made up for to waits that are found at their very start. A wait that a second
 * look has found needs no reading, and loses less. So the two kinds are kept apart.
 */
enum sighting {
	SEEN_ONCE,
	SEEN_AGAIN,
};

/* What one thread has had of the looks. */
struct look_history {
	__u64 until;	   /* the end of the last one's period */
	__u64 preemptions; /* the thread's, by then */
	__u64 wait;	   /* the last that was found, by the thread's count of them */
	__u8 missed_once, missed_again;
	bool found_young;
};

static inline bool is_blocked(enum thread_state state)
{
	return state == STATE_SLEEPING || state == STATE_IO_WAIT;
}

static inline __u64 look_period(void)
{
	return settings.period * control.stride;
}

/* Call it before each visit: the first of a round notes the worker's CPU. */
void place_look(void);

/* A thread that has woken on brood's CPU since the look was due, but not run, counts as blocked. */
enum thread_state state_of(struct task_struct *task);

/* How long ago a thread last left the CPU, or 0 if the kernel keeps no such times. */
__u64 time_off_cpu(struct task_struct *task, __u64 now);

/* The time of the looks up to then that the thread has not had yet. */
__u64 take_looks(struct look_history *history, __u64 until);

/* False if too many are waiting to be made up for. */
bool note_miss(struct look_history *history, enum sighting sighting);

/* What the last wait that was found gets for missed looks, once it is known which kind it is. */
__u64 make_up(struct look_history *history, enum sighting sighting);

/* What the present look gives to a thread's wait: nothing unless it is blocked. */
__u64 weigh_look(struct task_struct *task, enum thread_state state, struct look_history *history);
