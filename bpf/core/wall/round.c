/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/wall/round.h"

#define ALWAYS_WOKEN (~0ULL)
#define NO_WAIT (~0ULL) /* a count of switches that no thread has */

static __s64 *credit_of(struct waiter *waiter, enum thread_state state)
{
	return is_blocked(state) ? &waiter->blocked_ns : &waiter->queued_ns;
}

static bool stack_is_sent(const struct waiter *waiter)
{
	return waiter->sent_epoch == control.wall.epoch &&
	       waiter->sent_switches == waiter->seen.switches;
}

static __noinline void note_sent(const struct target *target)
{
	const struct wall_space *space = target->space;
	struct waiter *waiter = waiter_of(target->task, &space->process);
	enum thread_state state = space->state;

	if (!waiter)
		return;
	*credit_of(waiter, state) -= (__s64)(space->sample.record.periods * settings.period);
	waiter->sent_at = waiter->seen.now;
	if (!space->sent)
		return;
	waiter->sent_switches = space->switches;
	waiter->sent_epoch = control.wall.epoch;
	waiter->sent_flags = space->sample.record.flags;
	if (is_blocked(state) && stack_is_sent(waiter))
		waiter->pending = state;
}

/* Accounts for the thread's time. True if some is left that needs a stack, as the space says. */
static __noinline bool needs_stack(struct target *target)
{
	enum thread_state state = state_of(target->task);
	struct waiter *waiter = meet_thread(target->task, &target->space->process, state);
	__u32 periods;

	if (!waiter)
		return false;
	periods = periods_in(waiter->unseen_ns);
	if (periods && send_time(target, periods, STATE_SLEEPING, SAMPLE_TORN))
		waiter->unseen_ns = 0;
	periods = periods_in(*credit_of(waiter, state));
	if (state == STATE_RUNNING || !periods)
		return false;

	if (stack_is_sent(waiter)) {
		send_repeat(waiter, credit_of(waiter, state), state);
		if (is_blocked(state))
			waiter->pending = state;
		return false;
	}
	target->space->sample.record.periods = periods;
	target->space->state = state;
	return true;
}

/* A worker that was given up on may come back to life in the middle of another's round. */
static __noinline bool is_current_worker(void)
{
	__u32 tid = viewpoint.level ? visible_id((void *)bpf_get_current_task())
				    : (__u32)bpf_get_current_pid_tgid();

	return tid == control.wall.worker;
}

/* A number that changes as soon as a blocked thread wakes. Where possible, from one cache line. */
static __u64 activity_of(__u64 address)
{
	struct task_struct *task = (void *)address;

	if (HAS_SCHED_INFO)
		return BPF_CORE_READ(task, sched_info.pcount) +
		       BPF_CORE_READ(task, sched_info.last_queued);
	return 2 * (BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw)) +
	       (BPF_CORE_READ(task, __state) == TASK_RUNNING);
}

/* Puts the thread on the watch list. The next round visits it unless it is still in this wait. */
static __noinline void watch(struct task_struct *task, __u32 tid, __u64 switches)
{
	__u32 index = control.wall.next_watched++;
	struct watched *watched = bpf_map_lookup_elem(&watch_list, &index);

	if (!watched)
		return;
	*watched = (struct watched){(__u64)task, activity_of((__u64)task), task->pid,
				    tid ?: visible_id(task)};
	if (task->__state == TASK_RUNNING || switches_of(task) != switches)
		watched->activity = ALWAYS_WOKEN;
}

/* Deals with the threads that need no more. For the others, returns the worker's space. */
static __noinline struct wall_space *begin_visit(struct task_struct *task)
{
	__u32 key = task->pid, slot = control.wall.slot;
	struct process *process = process_of(task);
	struct wall_space *space;
	struct waiter *waiter;

	control.wall.progress++;
	place_look();
	if (!process) {
		forget_waiter(key); /* it may have left the selection */
		return NULL;
	}
	waiter = bpf_map_lookup_elem(&waiters, &key);
	if (waiter && visit_unchanged(task, waiter)) {
		watch(task, waiter->tid, waiter->sent_switches);
		return NULL;
	}

	space = bpf_map_lookup_elem(&wall_spaces, &slot);
	if (!space || task->flags & (PF_EXITING | PF_KTHREAD) || !is_current_worker())
		return NULL;
	space->slot = slot;
	space->visit_again = false;
	space->process = *process;
	return space;
}

bool visit_thread(struct bpf_iter__task *iterator, struct task_struct *task)
{
	struct target target = {task, begin_visit(task), iterator};
	struct waiter *waiter;
	bool wanted;

	if (!target.space)
		return true;
	wanted = is_wanted(&target);
	if (wanted && !(task->flags & PF_EXITING) && needs_stack(&target)) {
		if (send_stack(&target))
			note_sent(&target);
		else if (!target.space->visit_again)
			control.wall.deferred++;
	}
	if (target.space->visit_again)
		return false;

	waiter = waiter_of(task, &target.space->process);
	if (!wanted)
		watch(task, 0, switches_of(task));
	else
		watch(task, 0, waiter && waiter->pending ? waiter->sent_switches : NO_WAIT);
	return true;
}

static long look_at_thread(__u32 index, void *context)
{
	struct watched *watched = bpf_map_lookup_elem(&watch_list, &index);
	__u32 count = control.wall.woken_count;
	struct waiter *waiter;

	if (!watched || activity_of(watched->task) == watched->activity)
		return LOOP_CONTINUE;
	waiter = bpf_map_lookup_elem(&waiters, &watched->key);
	if (waiter)
		end_wait(waiter);
	if (count < MAX_WOKEN_THREADS)
		control.wall.woken[count] = (struct woken){index, watched->tid};
	control.wall.woken_count = count + 1;
	return LOOP_CONTINUE;
}

void list_woken_threads(void)
{
	__u64 now = bpf_ktime_get_ns();

	control.wall.woken_count = 0;
	repeat(control.wall.watched_count, look_at_thread, NULL);
	control.wall.watched_at = now;
	control.wall.watched_until = control.wall.look.period_end;
}
