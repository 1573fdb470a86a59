/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The tables and variables that the programs share. */
#pragma once

#include "control.h"
#include "label_rules.h"
#include "lib/map.h"
#include "records.h"
#include "runtimes.h"

extern const volatile struct settings settings;
extern struct control control;
extern struct label_tables labelling;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring MAP_ATTRIBUTES;

/* From the daemon: the interpreters that it has read, by fingerprint. */
DEFINE_MAP(interpreters, HASH, __u64, struct runtime_build, MAX_BUILDS, BPF_F_NO_PREALLOC);

/* From the daemon: the instances of processes in which the kernel has missed one, by image. */
DEFINE_MAP(hints, HASH, __u64, struct instance_list, MAX_HINTS, BPF_F_NO_PREALLOC);

/* The time that the programs take from the tasks in which they run, for the daemon to watch. */
DEFINE_MAP(kernel_costs, PERCPU_ARRAY, __u32, struct kernel_cost, 1, 0);

static inline void count_losses(enum loss loss, __u64 count)
{
	__sync_fetch_and_add(&control.losses[loss], count);
}

static inline void count_loss(enum loss loss)
{
	count_losses(loss, 1);
}

/* Atomically, since one hook can run in the middle of another. */
static inline void count_hook_time(const __u64 *start)
{
	struct kernel_cost *cost = bpf_map_lookup_elem(&kernel_costs, &(__u32){0});

	if (cost)
		__sync_fetch_and_add(&cost->hooks_ns, bpf_ktime_get_ns() - *start);
}

/* The daemon reads on a timer. A wake-up costs more than a sample, so it needs a reason. */
static inline __u64 wake_flags(bool urgent)
{
	return urgent || bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > settings.wake_bytes
		       ? BPF_RB_FORCE_WAKEUP
		       : BPF_RB_NO_WAKEUP;
}
