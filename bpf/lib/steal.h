/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * In a virtual machine the sampling clock runs on while the host has the CPU, but the kernel
 * charges no task for that time. So a sample is skipped for each period that was stolen.
 */
#pragma once

#include "lib/kernel.h"

/* One CPU's. */
struct steal {
	__u64 task, switches; /* who ran at the last tick of the sampling clock */
	__u64 time, stolen;
	__s64 debt_ns;
};

static __always_inline bool sample_was_stolen(struct steal *steal, struct task_struct *task,
					      __u64 period)
{
	struct steal last = *steal;
	__u64 missed;

	if (!bpf_core_field_exists(task->se.cfs_rq) ||
	    !bpf_core_field_exists(struct rq, prev_steal_time_rq))
		return false;
	steal->task = task->pid;
	steal->switches = task->nvcsw + task->nivcsw;
	steal->time = bpf_ktime_get_ns();
	steal->stolen = task->se.cfs_rq->rq->prev_steal_time_rq;

	/* Only while one task keeps the CPU is it known whose time was taken. */
	if (steal->task != last.task || steal->switches != last.switches) {
		if (steal->debt_ns < 0)
			steal->debt_ns = 0;
		return false;
	}

	/* A long absence has cost its own ticks already. */
	missed = (steal->time - last.time + period / 2) / period * period - period;
	steal->debt_ns += (__s64)(steal->stolen - last.stolen - missed);
	if (steal->debt_ns < (__s64)period)
		return false;
	steal->debt_ns -= (__s64)period;
	return true;
}
