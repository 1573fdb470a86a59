/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The programs that the daemon runs itself, over all processes at once. */
#include "lib/cputime.h"
#include "lib/process.h"

#define MAX_ANCESTORS 4096

/* From the daemon: the processes that the user has named, each with an enum selection. */
DEFINE_MAP(named_pids, HASH, __u32, __u32, MAX_NAMED_PIDS, BPF_F_NO_PREALLOC);

/* Runs in brood's own task, before anything else. */
SEC("syscall")
int take_viewpoint(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	int number;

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

/* Enters the selected processes that are running already. */
SEC("iter/task")
int find_processes(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct process *process, fresh = {};
	struct ancestry ancestry = {};
	struct record_head head;

	/* Any thread that has an address space will do. The main one may have ended. */
	if (!task || (!task->mm && !(task->flags & PF_KTHREAD)) || process_of(task))
		return 0;

	if (!settings.every_process) {
		ancestry.task = BPF_CORE_READ(task, group_leader);
		bpf_loop(MAX_ANCESTORS, visit_ancestor, &ancestry, 0);
		if (!ancestry.selection)
			return 0;
	}
	fresh.selection = ancestry.selection;
	fresh.charged_ns = process_cpu_ns((__u64)task->signal);
	process = process_add(task, &fresh);
	if (!process)
		return 0;
	fill_head(&head, RECORD_FOUND, task, process);
	send_event(&head, sizeof(head), false);
	return 0;
}

static long charge_entry(void *map, __u64 *key, struct process *process, void *context)
{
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
