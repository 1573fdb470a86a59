/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/wall/waiter.h"

/* If a look is later than this, the stack that it finds says little about the time before. */
#define LATE_NS 200000000

/* Each look that counts settles a 32nd of the balance, and all beyond so many periods. */
#define SETTLING_SHIFT 5
#define MOST_BALANCE 6

/* An unchanged stack is reported in each full round, but no more often than this. */
#define REPEAT_EVERY_NS 1900000000

static const struct waiter no_waiter = {};

/* A run queue sets its clock only at a tick or a switch. The worker's has just had one. */
static __u64 clock_lag(struct task_struct *task, __u64 now)
{
	__s64 lag = (__s64)(control.wall.due_on.clock + now - control.wall.look.due -
			    task->se.cfs_rq->rq->clock);

	return HAS_SCHED_INFO && lag > 0 ? lag : 0;
}

static __u64 running_time(struct task_struct *task, enum thread_state state, __u64 now)
{
	if (state != STATE_RUNNING || !HAS_RUN_QUEUE)
		return task->se.sum_exec_runtime;
	return task->se.sum_exec_runtime + clock_lag(task, now);
}

static __u64 queued_time(struct task_struct *task, __u64 now)
{
	__u64 since, clock = 0;

	if (!HAS_SCHED_INFO)
		return 0;
	since = task->sched_info.last_queued;
	if (since && HAS_RUN_QUEUE)
		clock = task->se.cfs_rq->rq->clock + clock_lag(task, now);
	return task->sched_info.run_delay + (clock > since ? clock - since : 0);
}

__u64 switches_of(struct task_struct *task)
{
	return *(volatile unsigned long *)&task->nvcsw + *(volatile unsigned long *)&task->nivcsw;
}

static struct clocks read_clocks(struct task_struct *task, enum thread_state state, __u64 now)
{
	return (struct clocks){now, running_time(task, state, now), queued_time(task, now),
			       task->nvcsw, switches_of(task)};
}

/*
 * Gives the wait at hand what looks have found of it, and a part of what they are out by. Given all
 * of that, a wait would get the time of the one before.
 */
static void credit_wait(struct waiter *waiter, __u64 found_ns)
{
	__s64 most = (__s64)(MOST_BALANCE * look_period());
	__s64 left = waiter->balance_ns - (__s64)found_ns;

	left -= left >> SETTLING_SHIFT;
	left = left > most ? most : left < -most ? -most : left;
	if (left > waiter->balance_ns)
		return;
	waiter->blocked_ns += waiter->balance_ns - left;
	waiter->balance_ns = left;
}

/* The first look is worth a whole sample, as any tick would be. */
static void waiter_start(struct waiter *waiter, struct task_struct *task,
			 const struct clocks *clocks, enum thread_state state)
{
	__u64 period = settings.period;

	waiter->seen = *clocks;
	waiter->was_blocked = is_blocked(state);
	waiter->looks.until = control.wall.look.period_end - period;
	waiter->blocked_ns = (__s64)(period / 2 + weigh_look(task, state, &waiter->looks));
	waiter->queued_ns =
		(__s64)(period / 2 + (clocks->queued < period / 2 ? clocks->queued : period / 2));
}

static void waiter_advance(struct waiter *waiter, struct task_struct *task,
			   const struct clocks *clocks, enum thread_state state)
{
	const struct clocks *seen = &waiter->seen;
	__s64 away = (__s64)(clocks->now - seen->now - (clocks->running - seen->running));
	__s64 queued = (__s64)(clocks->queued - seen->queued);
	__s64 most = (__s64)(LATE_NS + look_period() * MOST_BALANCE);
	__u64 found_ns = weigh_look(task, state, &waiter->looks);
	bool has_slept = waiter->was_blocked || clocks->sleeps != seen->sleeps;

	if (!clocks->queued && !has_slept)
		queued = away;
	waiter->queued_ns += queued;
	waiter->balance_ns += has_slept ? away - queued : 0;
	if (clocks->switches != seen->switches && waiter->balance_ns > most) {
		waiter->unseen_ns += waiter->balance_ns - most;
		waiter->balance_ns = most;
	}
	if (found_ns)
		credit_wait(waiter, found_ns);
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
	struct clocks clocks = read_clocks(task, state, bpf_ktime_get_ns());
	__u32 key = task->pid;

	if (waiter) {
		waiter->who = process->who; /* it may have moved to another cgroup */
		waiter_advance(waiter, task, &clocks, state);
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
	waiter_start(waiter, task, &clocks, state);
	/* The first round over thousands of threads takes many periods. */
	if (is_blocked(state) && task->start_time < control.wall.round_started_at)
		waiter->balance_ns += (__s64)(clocks.now - control.wall.round_started_at);
	return waiter;
}

bool put_off_look(struct waiter *waiter)
{
	__s64 period = (__s64)look_period();

	if (waiter->blocked_ns >= 2 * period || !note_miss(&waiter->looks, SEEN_ONCE))
		return false;
	waiter->blocked_ns -= period;
	waiter->balance_ns += period;
	return true;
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

/* Notes that a blocked thread was still blocked at this time, for the look that ends at `until`. */
static void still_blocked_at(struct waiter *waiter, __u64 time, __u64 until)
{
	__u64 found_ns;

	if (time <= waiter->seen.now)
		return;
	waiter->balance_ns += (__s64)(time - waiter->seen.now);
	waiter->seen.now = time;
	found_ns = take_looks(&waiter->looks, until);
	credit_wait(waiter, found_ns + make_up(&waiter->looks, SEEN_AGAIN));
}

void end_wait(struct waiter *waiter)
{
	/* A round and the thread's own exit can get here at once. */
	enum thread_state state = __sync_lock_test_and_set(&waiter->pending, 0);
	__s64 made_up_ns;
	__u32 unsent;

	if (!state)
		return;
	still_blocked_at(waiter, control.wall.watched_at, control.wall.watched_until);
	made_up_ns = (__s64)make_up(&waiter->looks, SEEN_ONCE);
	waiter->blocked_ns += made_up_ns;
	waiter->balance_ns -= made_up_ns;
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
	still_blocked_at(waiter, now, control.wall.look.period_end);
	if (control.wall.flush || now - waiter->sent_at >= REPEAT_EVERY_NS)
		send_repeat(waiter, &waiter->blocked_ns, waiter->pending);
	return true;
}
