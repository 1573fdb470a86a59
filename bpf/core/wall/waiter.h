/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How long a thread has been off the CPU, by the scheduler's own clocks. Counting looks alone would
 * be wrong whenever brood is late, and for every thread that brood itself has displaced. So the
 * looks say in which stacks it was blocked, and the clocks for how long in all. One that stays
 * blocked has its last stack counted again, and nothing of it is read.
 */
#pragma once

#include "core/process.h"
#include "core/wall/look.h"

/* A thread's clocks at one moment. */
struct clocks {
	__u64 now;
	__u64 running, queued; /* `queued` is 0 where the kernel doesn't keep it */
	__u64 sleeps, switches;
};

struct waiter {
	struct identity who;
	struct clocks seen;
	struct look_history looks;
	__u32 tid;
	__u32 was_blocked;

	/* Time that no sample stands for yet. */
	__s64 blocked_ns, queued_ns; /* for the next stack that is sent in such a state */
	__s64 balance_ns;	     /* blocked by the clocks, less what the looks have found */
	__s64 unseen_ns; /* blocked, in stacks that have come and gone between looks far apart */

	/* The last stack that was sent. It holds for as long as the thread doesn't run. */
	__u64 sent_switches, sent_at;
	__u32 sent_epoch;
	__u32 sent_flags;
	__u32 pending; /* the enum thread_state in which it has been blocked since, if it has */
};

DEFINE_MAP(waiters, HASH, __u32, struct waiter, MAX_WAITING_THREADS, BPF_F_NO_PREALLOC);

static inline enum thread_state shown_state(enum thread_state state, __u32 flags)
{
	return flags & SAMPLE_GIL_WAIT ? STATE_GIL_WAIT : state;
}

__u64 switches_of(struct task_struct *task);
__u32 periods_in(__s64 ns);
struct waiter *waiter_of(struct task_struct *task, const struct process *process);

/* Brings the thread's clocks up to date, after accounting for all that its last stack stood for. */
struct waiter *meet_thread(struct task_struct *task, const struct process *process,
			   enum thread_state state);

/* Takes back one look's time from a wait that has ended unread. False if it has to be sent. */
bool put_off_look(struct waiter *waiter);

/* The common case by far: it is where it was. This reads neither its memory nor any clock. */
bool visit_unchanged(struct task_struct *task, struct waiter *waiter);

/* Counts the last stack again. If the ring buffer is full, the time stays for a later round. */
void send_repeat(struct waiter *waiter, __s64 *credit, enum thread_state state);

/*
 * The thread has run. The last look at the watch list was the last that found it blocked. Time that
 * can't be sent now is lost, since it would go to the next stack.
 */
void end_wait(struct waiter *waiter);

void forget_waiter(__u32 key);
