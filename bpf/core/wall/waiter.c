/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/wall/waiter.h"

/* If a look is later than this, the stack that it finds says little about the time before. */
#define LATE_NS 200000000

/* An unchanged stack is reported in each full round, but no more often than this. */
#define REPEAT_EVERY_NS 1900000000

static const struct waiter no_waiter = {};

static __u64 queued_time(struct task_struct *task)
{
	__u64 since, clock;

	if (!HAS_SCHED_INFO)
		return 0;
	since = task->sched_info.last_queued;
	clock = since && HAS_RUN_QUEUE ? task->se.cfs_rq->rq->clock : 0;
	return task->sched_info.run_delay + (clock > since ? clock - since : 0);
}

__u64 switches_of(struct task_struct *task)
{
	return *(volatile unsigned long *)&task->nvcsw + *(volatile unsigned long *)&task->nivcsw;
}

static struct clocks read_clocks(struct task_struct *task, __u64 now)
{
	return (struct clocks){now, task->se.sum_exec_runtime, queued_time(task), task->nvcsw,
			       switches_of(task)};
}

enum thread_state state_of(struct task_struct *task)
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

/* The first time it is seen blocked is worth a whole sample, as it would be at any tick. */
static void waiter_start(struct waiter *waiter, const struct clocks *clocks,
			 enum thread_state state)
{
	__u64 period = settings.period;

	waiter->seen = *clocks;
	waiter->was_blocked = is_blocked(state);
	waiter->blocked_ns = (__s64)(waiter->was_blocked ? period + period / 2 : period - 1);
	waiter->queued_ns =
		(__s64)(period / 2 + (clocks->queued < period / 2 ? clocks->queued : period / 2));
}

static void waiter_advance(struct waiter *waiter, const struct clocks *clocks,
			   enum thread_state state)
{
	const struct clocks *seen = &waiter->seen;
	__s64 away = (__s64)(clocks->now - seen->now - (clocks->running - seen->running));
	__s64 queued = (__s64)(clocks->queued - seen->queued);
	__s64 blocked, most = (__s64)(LATE_NS + 2 * settings.period * control.stride);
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

__u32 periods_in(__s64 ns)
{
	return ns > 0 ? (__u64)ns / settings.period : 0;
}

struct waiter *waiter_of(struct task_struct *task, const struct process *process)
{
	struct waiter *waiter = bpf_map_lookup_elem(&waiters, &(__u32){task->pid});

	return waiter && waiter->who.image == process->who.image ? waiter : NULL;
}

struct waiter *meet_thread(struct task_struct *task, const struct process *process,
			   enum thread_state state)
{
	struct waiter *waiter = waiter_of(task, process);
	struct clocks clocks = read_clocks(task, bpf_ktime_get_ns());
	__u32 key = task->pid;

	if (waiter) {
		waiter->who = process->who; /* it may have moved to another cgroup */
		waiter_advance(waiter, &clocks, state);
		return waiter;
	}
	bpf_map_update_elem(&waiters, &key, &no_waiter, BPF_ANY);
	waiter = bpf_map_lookup_elem(&waiters, &key);
	if (!waiter) {
		count_loss(LOSS_THREAD_TABLE_FULL);
		return NULL;
	}
	waiter->who = process->who;
	waiter->tid = visible_id(task);
	waiter_start(waiter, &clocks, state);
	/* The first round over thousands of threads takes many periods. */
	if (is_blocked(state) && task->start_time < control.wall.round_started_at)
		waiter->blocked_ns += (__s64)(clocks.now - control.wall.round_started_at);
	return waiter;
}

void send_repeat(struct waiter *waiter, __s64 *credit, enum thread_state state)
{
	struct repeat_record record = {
		.head = {.type = RECORD_REPEAT,
			 .tid = waiter->tid,
			 .time = waiter->seen.now,
			 .who = waiter->who},
		.periods = periods_in(*credit),
		.state = shown_state(state, waiter->sent_flags),
	};

	if (!record.periods)
		return;
	if (bpf_ringbuf_output(&ring, &record, sizeof(record), wake_flags(false))) {
		control.wall.deferred++;
		return;
	}
	*credit -= (__s64)(record.periods * settings.period);
	waiter->sent_at = waiter->seen.now;
}

/* Notes that a blocked thread was still blocked at this time. */
static void still_blocked_at(struct waiter *waiter, __u64 time)
{
	if (time <= waiter->seen.now)
		return;
	waiter->blocked_ns += (__s64)(time - waiter->seen.now);
	waiter->seen.now = time;
}

void end_wait(struct waiter *waiter)
{
	/* A round and the thread's own exit can get here at once. */
	enum thread_state state = __sync_lock_test_and_set(&waiter->pending, 0);
	__u32 unsent;

	if (!state)
		return;
	still_blocked_at(waiter, control.wall.watched_at);
	send_repeat(waiter, &waiter->blocked_ns, state);
	unsent = periods_in(waiter->blocked_ns);
	waiter->blocked_ns -= (__s64)(unsent * settings.period);
	if (unsent)
		count_losses(LOSS_RING_FULL, unsent);
}

void forget_waiter(__u32 key)
{
	struct waiter *waiter = bpf_map_lookup_elem(&waiters, &key);

	if (!waiter)
		return;
	end_wait(waiter);
	bpf_map_delete_elem(&waiters, &key);
}

bool visit_unchanged(struct task_struct *task, struct waiter *waiter)
{
	__u64 now = control.wall.round_started_at;

	if (!waiter->pending)
		return false;
	if (task->__state == TASK_RUNNING || switches_of(task) != waiter->sent_switches) {
		end_wait(waiter);
		return false;
	}
	if (waiter->sent_epoch != control.wall.epoch) {
		waiter->pending = 0;
		return false;
	}
	still_blocked_at(waiter, now);
	if (control.wall.flush || now - waiter->sent_at >= REPEAT_EVERY_NS)
		send_repeat(waiter, &waiter->blocked_ns, waiter->pending);
	return true;
}
