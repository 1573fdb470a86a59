/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/wall/look.h"

#include "lib/bounded.h"

/* A wait that is found this young gets a few of the looks that were missed. */
#define YOUNG_NS 250000
#define MOST_MADE_UP 4
#define MOST_MISSED 16

#define HAS_TIMESTAMPS (HAS_RUN_QUEUE && HAS_SCHED_INFO)

void place_look(void)
{
	struct rq *queue;
	__u64 delay;

	if (!HAS_TIMESTAMPS || control.wall.due_on.queue)
		return;
	queue = bpf_get_current_task_btf()->se.cfs_rq->rq;
	delay = bpf_ktime_get_ns() - control.wall.look.due;
	control.wall.due_on = (struct queue_time){(__u64)queue, queue->clock - delay};
}

static bool shares_cpu(struct task_struct *task)
{
	return HAS_TIMESTAMPS && (__u64)task->se.cfs_rq->rq == control.wall.due_on.queue;
}

/* From when the look was due until the thread last left the CPU. */
static __s64 left_after(struct task_struct *task)
{
	struct rq *queue = task->se.cfs_rq->rq;

	return (__s64)(task->se.exec_start + queue->clock - queue->clock_task -
		       control.wall.due_on.clock);
}

/*
 * Either estimate can be too late. The first is, by all that interrupts and a hypervisor have taken
 * of the CPU since; the second for a real-time thread, whose turns aren't measured.
 */
__u64 time_off_cpu(struct task_struct *task, __u64 now)
{
	__s64 left, after_its_turn;

	if (!HAS_TIMESTAMPS)
		return 0;
	left = left_after(task);
	after_its_turn = (__s64)(task->sched_info.last_arrival + task->se.sum_exec_runtime -
				 task->se.prev_sum_exec_runtime - control.wall.due_on.clock);
	left = (__s64)(now - control.wall.look.due) -
	       (left < after_its_turn ? left : after_its_turn);
	return left > 0 ? left : 1;
}

enum thread_state state_of(struct task_struct *task)
{
	unsigned int state = task->__state;

	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
		return STATE_RUNNING;
	if (state == TASK_RUNNING && !(shares_cpu(task) && left_after(task) <= 0 &&
				       task->sched_info.last_queued > control.wall.due_on.clock))
		return STATE_RUNNABLE;
	if (state == TASK_UNINTERRUPTIBLE || BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait))
		return STATE_IO_WAIT;
	return STATE_SLEEPING;
}

__u64 take_looks(struct look_history *history, __u64 until)
{
	__u64 before = history->until;

	if (until <= before)
		return 0;
	history->until = until;
	return until - before;
}

static __u8 *missed_in(struct look_history *history, enum sighting sighting)
{
	return sighting == SEEN_ONCE ? &history->missed_once : &history->missed_again;
}

bool note_miss(struct look_history *history, enum sighting sighting)
{
	__u8 *missed = missed_in(history, sighting);

	if (!HAS_TIMESTAMPS || *missed == MOST_MISSED)
		return false;
	++*missed;
	return true;
}

__u64 make_up(struct look_history *history, enum sighting sighting)
{
	__u8 *missed = missed_in(history, sighting);
	__u64 count = history->found_young ? at_most(*missed, MOST_MADE_UP) : 0;

	history->found_young = false;
	*missed -= count;
	return count * look_period();
}

/* Whether it was blocked when a look was due, and has had the CPU since. */
static bool has_slipped_away(struct task_struct *task, enum thread_state state,
			     const struct look_history *history)
{
	const struct look *look = &control.wall.look;

	return task->sched_info.last_arrival + (look->due - look->first_due) >
		       control.wall.due_on.clock &&
	       task->nivcsw - history->preemptions <= !is_blocked(state);
}

static __u64 weigh_in_hindsight(struct task_struct *task, enum thread_state state,
				struct look_history *history, __u64 weight)
{
	__s64 left = left_after(task);
	__u64 period = look_period();
	bool was_found = task->nvcsw - history->wait <= is_blocked(state);

	if (shares_cpu(task)) {
		if (has_slipped_away(task, state, history))
			note_miss(history, was_found ? SEEN_AGAIN : SEEN_ONCE);
		weight = left > 0 ? 0 : at_most(weight, ((__u64)-left / period + 1) * period);
	}
	if (weight && is_blocked(state)) {
		history->wait = task->nvcsw;
		history->found_young = left > -YOUNG_NS;
	}
	return weight;
}

__u64 weigh_look(struct task_struct *task, enum thread_state state, struct look_history *history)
{
	__u64 weight = take_looks(history, control.wall.look.period_end);

	if (HAS_TIMESTAMPS && weight)
		weight = weigh_in_hindsight(task, state, history, weight);
	history->preemptions = task->nivcsw;
	return is_blocked(state) ? weight : 0;
}
