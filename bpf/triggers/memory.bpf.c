/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The hooks for memory. They are loaded only when that is asked for. */
#include "core/memory/pages.h"

/* The kernel's own pages can't be moved. */
SEC("tp_btf/mm_page_alloc")
int BPF_PROG(note_page, struct page *page, unsigned int order, unsigned int gfp_flags)
{
	if (gfp_flags & GFP_IS_MOVABLE)
		note_allocation((__u64)page, order);
	return 0;
}

/* Runs at the end of every fault, minor or major. */
SEC("perf_event")
int sample_touch(struct bpf_perf_event_data *event)
{
	sample_fault(event);
	return 0;
}

/* This one slows every system call on the host, so the daemon attaches it only at need. */
SEC("tp_btf/sys_exit")
int BPF_PROG(follow_pages, const struct registers *registers, long result)
{
	follow_mapping_call(registers, result);
	return 0;
}

SEC("tp_btf/signal_deliver")
int BPF_PROG(sample_kill, int signal)
{
	if (signal == SIGKILL)
		sample_killed();
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(follow_oom_kill, struct task_struct *task)
{
	report_oom_kill(task);
	return 0;
}
