/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Samples the task that a perf event has interrupted. */
#pragma once

#include <linux/bpf_perf_event.h>

#include "core/send.h"
#include "core/tick.h"

struct cpu_timer {
	struct timer timer;
	struct tick tick;
	__u32 cpu_changes;
	bool was_sampled; /* the last tick's task */
};

DEFINE_MAP(cpu_timers, PERCPU_ARRAY, __u32, struct cpu_timer, 1, 0);
DEFINE_MAP(cpu_space, PERCPU_ARRAY, __u32, struct sample_space, 1, 0);

void sample_on_cpu(struct bpf_perf_event_data *event, __u64 now);
