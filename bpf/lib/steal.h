/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * In a virtual machine the sampling clock runs on while the host has the CPU, but the kernel
 * charges no task for that time. So a tick is skipped for each period that was stolen. The kernel
 * learns of it a moment late, which is why all tasks take their share, selected or not.
 */
#pragma once

#include "lib/kernel.h"

/* One CPU's, as of the last tick of the sampling clock. */
struct steal {
	__u64 time, stolen;
	__u64 idle_switches;
	__s64 debt_ns;
};

static __always_inline bool tick_was_stolen(struct steal *steal, struct task_struct *task,
					    __u64 period)
{
	struct steal last = *steal;
	struct rq *queue;
	__s64 missed;

	if (!bpf_core_field_exists(task->se.cfs_rq) ||
	    !bpf_core_field_exists(struct rq, prev_steal_time_rq))
		return false;
	queue = task->se.cfs_rq->rq;
	steal->stolen = queue->prev_steal_time_rq;
	if (!steal->stolen)
		return false;
	steal->time = bpf_ktime_get_ns();
	steal->idle_switches = queue->idle->nvcsw + queue->idle->nivcsw;

	/* The time that it takes to wake an idle CPU counts as stolen too, but from nobody. */
	if (steal->idle_switches != last.idle_switches) {
		if (steal->debt_ns < 0)
			steal->debt_ns = 0;
		return false;
	}

	/* A long absence has already cost its own ticks. If never reported, it is written off. */
	missed = (__s64)((steal->time - last.time + period / 2) / period * period - period);
	steal->debt_ns += (__s64)(steal->stolen - last.stolen) - missed;
	if (steal->stolen != last.stolen && steal->debt_ns < -missed)
		steal->debt_ns = -missed;

	if (steal->debt_ns < (__s64)period)
		return false;
	steal->debt_ns -= (__s64)period;
	return true;
}
