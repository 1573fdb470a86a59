/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The programs that the daemon runs itself, over all processes at once. */
#include "core/scope_table.h"

#define MAX_ANCESTORS 4096
#define LONGEST_EXIT_NS 30000000000ULL
#define LONGEST_TICK_NS 10000000 /* how far a running thread's CPU time can lag */

/* From the daemon: the processes that the user has named, each with an enum selection. */
DEFINE_MAP(named_pids, HASH, __u32, __u32, MAX_NAMED_PIDS, BPF_F_NO_PREALLOC);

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

struct ancestry {
	struct task_struct *task;
	__u32 selection;
};

static long visit_ancestor(__u32 distance, struct ancestry *ancestry)
{
	struct task_struct *task = ancestry->task;
	__u32 pid = visible_id(BPF_CORE_READ(task, group_leader));
	__u32 *selection = bpf_map_lookup_elem(&named_pids, &pid);

	if (selection && (distance == 0 || *selection & SELECT_CHILDREN))
		ancestry->selection |= *selection;
	ancestry->task = BPF_CORE_READ(task, real_parent);
	return !pid;
}

/*
 * Enters the selected processes that are running already. None is put on trial unasked: the first
 * census just describes a new scope, and the next acts on the verdict.
 */
SEC("iter/task")
int find_processes(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task, *leader;
	struct ancestry ancestry = {};
	struct process *process;
	enum verdict verdict;
	__u64 scope;

	/* Any thread that has an address space will do. The main one may have ended. */
	if (!task || (!task->mm && !(task->flags & PF_KTHREAD)))
		return 0;
	ancestry.task = leader = BPF_CORE_READ(task, group_leader);
	if (!visible_id(leader))
		return 0;
	if (!settings.every_process)
		bpf_loop(MAX_ANCESTORS, visit_ancestor, &ancestry, 0);
	process = process_of(task);
	if (!process && !ancestry.selection && !settings.every_process && !settings.by_scope)
		return 0;

	scope = scope_of(leader);
	verdict = visit_scope(leader, scope, DESCRIBER_CENSUS);
	if (process) {
		process->who.selection |= ancestry.selection;
		move_process((__u64)task->signal, process, scope);
	} else if (settings.every_process || ancestry.selection || verdict == VERDICT_SELECTED ||
		   verdict == VERDICT_TRIAL) {
		adopt_process(task, scope, ancestry.selection);
	}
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
