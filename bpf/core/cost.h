/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The time that the programs take from the tasks in which they run, for the daemon to watch. */
#pragma once

#include "core/maps.h"

DEFINE_MAP(kernel_costs, PERCPU_ARRAY, __u32, struct kernel_cost, 1, 0);

static __always_inline struct kernel_cost *kernel_cost(void)
{
	return bpf_map_lookup_elem(&kernel_costs, &(__u32){0});
}

static __always_inline void count_sampler_time(const __u64 *start)
{
	struct kernel_cost *cost = kernel_cost();

	if (cost)
		cost->sampler_ns += bpf_ktime_get_ns() - *start;
}

/* One hook can run in the middle of another. */
static __always_inline void count_hook_time(const __u64 *start)
{
	struct kernel_cost *cost = kernel_cost();

	if (cost)
		__sync_fetch_and_add(&cost->hooks_ns, bpf_ktime_get_ns() - *start);
}

/* Declares the time at which a program started. Its cost is counted when that leaves its scope. */
#define TIMED_FROM(start, count) \
	__attribute__((unused, cleanup(count))) const __u64 start = bpf_ktime_get_ns()
#define TIMED_HOOK TIMED_FROM(start, count_hook_time)
