/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A thread that stays blocked has its last stack counted again, and nothing of it is read. */
#pragma once

#include "core/waiter.h"

/* One of the threads that the last full round met. */
struct watched {
	__u64 task;	/* which may have been freed */
	__u64 activity; /* ALWAYS_WOKEN unless it was blocked, and has been seen to */
	__u32 key;	/* in `waiters` */
	__u32 tid;
};

#define ALWAYS_WOKEN (~0ULL)

/* A number that changes as soon as a blocked thread wakes. Where possible, from one cache line. */
static __always_inline __u64 activity_of(__u64 address)
{
	struct task_struct *task = (void *)address;

	if (bpf_core_field_exists(task->sched_info.pcount))
		return BPF_CORE_READ(task, sched_info.pcount) +
		       BPF_CORE_READ(task, sched_info.last_queued);
	return 2 * (BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw)) +
	       (BPF_CORE_READ(task, __state) == TASK_RUNNING);
}

DEFINE_MAP(waiters, HASH, __u32, struct waiter, MAX_WAITING_THREADS, BPF_F_NO_PREALLOC);

DEFINE_MAP(watch_list, ARRAY, __u32, struct watched, MAX_WATCHED_THREADS, 0);

static __always_inline enum thread_state shown_state(enum thread_state state, __u32 flags)
{
	return flags & SAMPLE_GIL_WAIT ? STATE_GIL_WAIT : state;
}

/* Counts the last stack again. If the ring buffer is full, the time stays for a later round. */
static __noinline void send_repeat(struct waiter *waiter, __s64 *credit, enum thread_state state)
{
	struct repeat_record record = {
		.head = {.type = RECORD_REPEAT,
			 .tid = waiter->tid,
			 .time = waiter->seen.now,
			 .who = waiter->who},
		.count = samples_in(*credit),
		.state = shown_state(state, waiter->sent_flags),
	};

	if (!record.count)
		return;
	if (bpf_ringbuf_output(&ring, &record, sizeof(record), wake_flags(false))) {
		control.wall.deferred++;
		return;
	}
	*credit -= (__s64)(record.count * settings.wall_period_ns);
	waiter->sent_at = waiter->seen.now;
}

/* Notes that a blocked thread was still blocked at this time. */
static __always_inline void still_blocked_at(struct waiter *waiter, __u64 time)
{
	if (time <= waiter->seen.now)
		return;
	waiter->blocked_ns += (__s64)(time - waiter->seen.now);
	waiter->seen.now = time;
}

/*
 * The thread has run. The last look at the watch list was the last that found it blocked. Time that
 * can't be sent now is lost, since it would go to the next stack.
 */
static __always_inline void end_wait(struct waiter *waiter)
{
	/* A round and the thread's own exit can get here at once. */
	enum thread_state state = __sync_lock_test_and_set(&waiter->pending, 0);
	__u32 unsent;

	if (!state)
		return;
	still_blocked_at(waiter, control.wall.watched_at);
	send_repeat(waiter, &waiter->blocked_ns, state);
	unsent = samples_in(waiter->blocked_ns);
	waiter->blocked_ns -= (__s64)(unsent * settings.wall_period_ns);
	if (unsent)
		count_losses(LOSS_RING_FULL, unsent);
}

static __always_inline void forget_waiter(__u32 key)
{
	struct waiter *waiter = bpf_map_lookup_elem(&waiters, &key);

	if (!waiter)
		return;
	end_wait(waiter);
	bpf_map_delete_elem(&waiters, &key);
}
