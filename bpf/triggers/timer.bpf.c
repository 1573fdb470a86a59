/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The sampler: runs on every CPU, each time its perf event overflows. */
#include "core/on_cpu.h"

SEC("perf_event")
int sample_cpu(struct bpf_perf_event_data *event)
{
	__u64 now = bpf_ktime_get_ns();
	struct kernel_cost *cost;

	sample_on_cpu(event, now);
	cost = bpf_map_lookup_elem(&kernel_costs, &(__u32){0});
	if (cost) {
		cost->interrupts += settings.by_timer && bpf_get_current_task_btf()->pid;
		cost->sampler_ns += bpf_ktime_get_ns() - now;
	}
	return 0; /* or perf would write a sample of its own */
}

/* A CPU that goes offline takes its perf event with it, and comes back without one. */
SEC("raw_tp/cpuhp_exit")
int note_hotplug(void *context)
{
	__sync_fetch_and_add(&control.cpu_changes, 1);
	return 0;
}
