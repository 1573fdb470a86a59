/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How long a thread has been off the CPU, by the scheduler's own clocks. Counting ticks instead
 * would be wrong whenever brood is late, and for every thread that brood itself has displaced.
 */
#pragma once

#include "core/maps.h"

#define TASK_RUNNING 0
#define TASK_UNINTERRUPTIBLE 2

/* If a look is later than this, the stack that it finds says little about the time before. */
#define LATE_NS 200000000

/* A thread's clocks at one moment. */
struct clocks {
	__u64 now;
	__u64 running, queued; /* `queued` is 0 where the kernel doesn't keep it */
	__u64 sleeps, switches;
};

struct waiter {
	struct identity who;
	struct clocks seen;
	__u32 tid;
	__u32 was_blocked;

	/* Time that no sample stands for yet. */
	__s64 blocked_ns, queued_ns;
	__s64 unseen_ns; /* blocked, in stacks that have come and gone between looks far apart */

	/* The last stack that was sent. It holds for as long as the thread doesn't run. */
	__u64 sent_switches, sent_at;
	__u32 sent_epoch;
	__u32 sent_flags;
	__u32 pending; /* the enum thread_state in which it has been blocked since, if it has */
};

static __always_inline __u64 queued_time(struct task_struct *task)
{
	__u64 since, clock;

	if (!bpf_core_field_exists(task->sched_info.run_delay))
		return 0;
	since = task->sched_info.last_queued;
	clock = since && bpf_core_field_exists(task->se.cfs_rq) ? task->se.cfs_rq->rq->clock : 0;
	return task->sched_info.run_delay + (clock > since ? clock - since : 0);
}

static __always_inline __u64 switches_of(struct task_struct *task)
{
	return *(volatile unsigned long *)&task->nvcsw + *(volatile unsigned long *)&task->nivcsw;
}

static __always_inline struct clocks read_clocks(struct task_struct *task, __u64 now)
{
	return (struct clocks){now, task->se.sum_exec_runtime, queued_time(task), task->nvcsw,
			       switches_of(task)};
}

static __always_inline enum thread_state state_of(struct task_struct *task)
{
	unsigned int state = task->__state;

	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
		return STATE_RUNNING;
	if (state == TASK_RUNNING)
		return STATE_RUNNABLE;
	if (state == TASK_UNINTERRUPTIBLE || BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait))
		return STATE_IO_WAIT;
	return STATE_SLEEPING;
}

static __always_inline bool is_blocked(enum thread_state state)
{
	return state == STATE_SLEEPING || state == STATE_IO_WAIT;
}

/* The first time it is seen blocked is worth a whole sample, as it would be at any tick. */
static __always_inline void waiter_start(struct waiter *waiter, const struct clocks *clocks,
					 enum thread_state state)
{
	__u64 period = settings.wall_period_ns;

	waiter->seen = *clocks;
	waiter->was_blocked = is_blocked(state);
	waiter->blocked_ns = (__s64)(waiter->was_blocked ? period + period / 2 : period - 1);
	waiter->queued_ns =
		(__s64)(period / 2 + (clocks->queued < period / 2 ? clocks->queued : period / 2));
}

static __always_inline void waiter_advance(struct waiter *waiter, const struct clocks *clocks,
					   enum thread_state state)
{
	const struct clocks *seen = &waiter->seen;
	__s64 away = (__s64)(clocks->now - seen->now - (clocks->running - seen->running));
	__s64 queued = (__s64)(clocks->queued - seen->queued);
	__s64 blocked, most = (__s64)(LATE_NS + 2 * settings.wall_period_ns * control.stride);
	bool has_slept = waiter->was_blocked || clocks->sleeps != seen->sleeps;

	if (!clocks->queued && !has_slept)
		queued = away;
	waiter->queued_ns += queued;
	blocked = has_slept ? away - queued : 0;
	if (clocks->switches != seen->switches && blocked > most) {
		waiter->unseen_ns += blocked - most;
		blocked = most;
	}
	waiter->blocked_ns += blocked;
	waiter->seen = *clocks;
	waiter->was_blocked = is_blocked(state);
}

static __always_inline __u32 samples_in(__s64 ns)
{
	return ns > 0 ? (__u64)ns / settings.wall_period_ns : 0;
}
