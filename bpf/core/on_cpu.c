/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/on_cpu.h"

#include "arch/arch.h"

static void read_run_queue(struct task_struct *task, struct tick *tick)
{
	struct rq *queue;

	if (!HAS_RUN_QUEUE)
		return;
	queue = task->se.cfs_rq->rq;
	tick->clock = queue->clock;
	tick->idle_switches = queue->idle->nvcsw + queue->idle->nivcsw;
	if (HAS_SCHED_INFO)
		tick->arrived = task->sched_info.last_arrival;
	if (settings.mode == MODE_WALL || !HAS_STEAL_TIME)
		return;
	tick->stolen = queue->prev_steal_time_rq;
	tick->uncharged = tick->clock - queue->clock_task;
}

/* The context's own `sample_period` stays what a timer was opened with. */
static __u64 interval_of(struct bpf_perf_event_data *event)
{
	return BPF_CORE_READ((struct bpf_perf_event_data_kern *)event, event, hw.sample_period);
}

/* How many periods this tick stands for. */
static __u32 count_periods(struct task_struct *task, bool is_sampled, __u64 now, __u64 interval)
{
	struct cpu_timer *cpu = bpf_map_lookup_elem(&cpu_timers, &(__u32){0});
	struct periods periods;

	if (!cpu)
		return 0;
	/* A CPU that was offline has skipped nothing. */
	if (cpu->cpu_changes != control.cpu_changes)
		*cpu = (struct cpu_timer){.cpu_changes = control.cpu_changes};

	cpu->tick.time = now;
	cpu->tick.task = task->pid;
	cpu->tick.interval = interval;
	cpu->tick.random = bpf_get_prandom_u32();
	read_run_queue(task, &cpu->tick);
	periods = tick_periods(&cpu->timer, &cpu->tick, settings.period);
	if (periods.lost && cpu->was_sampled)
		count_losses(LOSS_TIMER_LATE, periods.lost);
	cpu->was_sampled = is_sampled;
	return periods.sampled;
}

static bool counts_in_mode(__u32 flags, const struct process *process)
{
	if (settings.mode == MODE_GIL)
		return flags & SAMPLE_HOLDS_GIL;
	return settings.mode != MODE_WALL || !settings.every_process ||
	       process->runtime_ref.fingerprint;
}

/* Only the daemon knows whether that is because it is no Python, or a loss. */
static bool holder_is_unknown(__u32 flags)
{
	return settings.mode == MODE_GIL && flags & SAMPLE_USER &&
	       (!(flags & SAMPLE_INTERPRETER) || flags & SAMPLE_NO_THREAD);
}

static bool first_without_gil(__u32 flags, struct process *process)
{
	if (!(flags & SAMPLE_NO_GIL) || process->has_no_gil)
		return false;
	process->has_no_gil = true;
	return true;
}

/* Out of line, so that the walkers have its stack. */
static __noinline void send_running(const struct target *target, struct sample_space *space,
				    bool urgent)
{
	shed_stack_if_crowded(&space->record);
	if (!send_sample(target, space, urgent) && !(space->record.flags & SAMPLE_UNCOUNTED))
		count_losses(LOSS_RING_FULL, space->record.periods);
}

void sample_on_cpu(struct bpf_perf_event_data *event, __u64 now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct process *process = control.sampling ? process_of(task) : NULL;
	struct sample_space *space = bpf_map_lookup_elem(&cpu_space, &(__u32){0});
	__u32 periods = settings.by_timer ? count_periods(task, process, now, interval_of(event))
					  : control.stride;
	const struct target *target;
	bool urgent;

	if (!process || !periods || !space)
		return;
	space->record.periods = periods;
	target = current_target(&space->budget, now);
	take_sample(target, task, process, space);
	space->record.state = STATE_RUNNING;
	space->record.sleeps = task->nvcsw;
	urgent = has_new_code(task, process);
	if (!counts_in_mode(space->record.flags, process)) {
		if (!urgent && !holder_is_unknown(space->record.flags) &&
		    !first_without_gil(space->record.flags, process))
			return;
		space->record.flags |= SAMPLE_UNCOUNTED;
		space->record.stack_bytes = space->record.stack_hole = 0;
	}

	if (settings.copy_stacks && interrupted_kernel(event))
		space->record.kernel_frames =
			frames_in(interrupted_stack(event, space->kernel_frames));
	send_running(target, space, urgent);
}
