/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The programs that the daemon runs itself, over all processes at once. */
#include "core/scope_table.h"

#define LONGEST_EXIT_NS 30000000000ULL
#define LONGEST_TICK_NS 10000000 /* how far a running thread's CPU time can lag */

/* Runs in brood's own task, before anything else. */
SEC("syscall")
int take_viewpoint(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	int number;

	note_cgroup_roots(task);
	viewpoint.level = BPF_CORE_READ(task, thread_pid, level);
	return !read_upid(task, viewpoint.level, &number, &viewpoint.namespace);
}

SEC("iter/task")
int find_processes(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	/* Any thread that has an address space will do. The main one may have ended. */
	if (task && (task->mm || task->flags & PF_KTHREAD))
		meet_process(task);
	return 0;
}

static long dismiss_entry(void *map, __u64 *key, struct process *process, void *context)
{
	if (verdict_on(process) == VERDICT_REJECTED)
		process_remove(*key, process);
	return 0;
}

/* Ends the trial of the processes whose scope has been rejected. */
SEC("syscall")
int dismiss_processes(void *context)
{
	bpf_for_each_map_elem(&processes, dismiss_entry, NULL, 0);
	return 0;
}

static long charge_entry(void *map, __u64 *key, struct process *process, void *context)
{
	__u64 since_exit = bpf_ktime_get_ns() - process->exited_at;

	/* If it was freed unnoticed, the key leads to another's time, or to nothing. */
	if (process->exited_at && since_exit > LONGEST_EXIT_NS)
		process_remove(*key, process);
	else if (process->exited_at &&
		 process_cpu_ns(*key) - process->charged_ns > since_exit + LONGEST_TICK_NS)
		return 0;
	else if (verdict_on(process) == VERDICT_SELECTED)
		charge_process(*key, process);
	return 0;
}

/* Brings control.accounted_ns up to date. */
SEC("syscall")
int charge_processes(void *context)
{
	bpf_for_each_map_elem(&processes, charge_entry, NULL, 0);
	return 0;
}

/* The same but for those that have been reaped, without a pass over the table's empty buckets. */
SEC("iter/task")
int charge_living(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct process *process = task && task->pid == task->tgid ? process_of(task) : NULL;

	if (process && verdict_on(process) == VERDICT_SELECTED)
		charge_process((__u64)task->signal, process);
	return 0;
}
