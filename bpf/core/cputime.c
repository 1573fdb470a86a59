/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The CPU time that the kernel has charged to a process: what its samples should add up to. */
#include "core/process.h"

#define MAX_THREADS (1 << 16)

struct thread_sum {
	struct list_head *head, *node;
	__u64 ns;
};

static long add_thread_time(__u32 index, struct thread_sum *sum)
{
	struct list_head *node = sum->node;
	struct task_struct *task;

	node = BPF_CORE_READ(node, next);
	if (!node || node == sum->head)
		return LOOP_BREAK;
	task = (void *)node - bpf_core_field_offset(struct task_struct, thread_node);
	sum->ns += BPF_CORE_READ(task, se.sum_exec_runtime);
	sum->node = node;
	return LOOP_CONTINUE;
}

__u64 process_cpu_ns(__u64 key)
{
	struct signal_struct *signal = (void *)key;
	struct list_head *head =
		(void *)key + bpf_core_field_offset(struct signal_struct, thread_head);
	struct thread_sum sum = {head, head, BPF_CORE_READ(signal, sum_sched_runtime)};

	repeat(MAX_THREADS, add_thread_time, &sum);
	return sum.ns;
}

__u64 take_process_time(__u64 key, struct process *process)
{
	__u64 now = process_cpu_ns(key);

	return now - __sync_lock_test_and_set(&process->charged_ns, now);
}

void charge_process(__u64 key, struct process *process)
{
	__sync_fetch_and_add(&control.accounted_ns, take_process_time(key, process));
}
