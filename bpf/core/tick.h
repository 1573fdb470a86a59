/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Weighs each tick of the sampling clock, of whichever task, by what the kernel knows. */
#pragma once

#include "core/maps.h"
#include "core/tick_weight.h"

struct cpu_timer {
	struct timer timer;
	struct tick tick;
	__u32 cpu_changes;
	bool was_sampled; /* the last tick's task */
};

DEFINE_MAP(cpu_timers, PERCPU_ARRAY, __u32, struct cpu_timer, 1, 0);

static __always_inline void read_run_queue(struct task_struct *task, struct tick *tick)
{
	struct rq *queue;

	if (!bpf_core_field_exists(task->se.cfs_rq))
		return;
	queue = task->se.cfs_rq->rq;
	tick->clock = queue->clock;
	tick->idle_switches = queue->idle->nvcsw + queue->idle->nivcsw;
	if (bpf_core_field_exists(task->sched_info.last_arrival))
		tick->arrived = task->sched_info.last_arrival;
	if (settings.mode == MODE_WALL || !bpf_core_field_exists(struct rq, prev_steal_time_rq))
		return;
	tick->stolen = queue->prev_steal_time_rq;
	tick->uncharged = tick->clock - queue->clock_task;
}

/* How many periods this tick stands for. A timer's `period` stays the one it was opened with. */
static __always_inline __u32 weigh_tick(struct task_struct *task, bool is_sampled, __u64 now,
					__u64 period)
{
	struct cpu_timer *cpu = bpf_map_lookup_elem(&cpu_timers, &(__u32){0});
	struct weight weight;

	if (!cpu)
		return 0;
	/* A CPU that was offline has skipped nothing. */
	if (cpu->cpu_changes != control.cpu_changes)
		*cpu = (struct cpu_timer){.cpu_changes = control.cpu_changes};

	cpu->tick.time = now;
	cpu->tick.task = task->pid;
	read_run_queue(task, &cpu->tick);
	weight = tick_weight(&cpu->timer, &cpu->tick, period, control.stride);
	if (weight.lost && cpu->was_sampled)
		count_losses(LOSS_TIMER_LATE, weight.lost);
	cpu->was_sampled = is_sampled;
	return weight.periods;
}
