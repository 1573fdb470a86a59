/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps the table of processes as they fork, move, exec and exit, and tells the daemon. */
#include "core/lifecycle.h"

#define TIMED_HOOK \
	__attribute__((unused, cleanup(count_hook_time))) const __u64 start = bpf_ktime_get_ns()

SEC("tp_btf/sched_process_fork")
int BPF_PROG(follow_fork, struct task_struct *task, struct task_struct *new_task)
{
	TIMED_HOOK;

	if (new_task->signal != task->signal) /* or it is a thread */
		fork_process(task, new_task);
	return 0;
}

/* An engine moves a container's first process before its exec, so nothing of it is missed. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(follow_move, struct cgroup *cgroup, const char *path, struct task_struct *task)
{
	TIMED_HOOK;
	struct process *process = process_of(task);
	enum verdict verdict;
	__u64 scope;

	/* A process is where its main thread is. */
	if (task->exit_signal < 0 || !visible_id(task) ||
	    !(process || (settings.by_scope && task->mm)))
		return 0;
	scope = scope_of(task);
	verdict = visit_scope(task, scope, DESCRIBER_MOVE);
	if (process)
		move_process((__u64)task->signal, process, scope);
	else if (verdict != VERDICT_REJECTED)
		adopt_process(task, scope, 0);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(follow_exec, struct task_struct *task)
{
	TIMED_HOOK;
	struct process *process = process_of(task);

	if (process)
		exec_process(task, process);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(follow_exit, struct task_struct *task)
{
	TIMED_HOOK;
	struct process *process = process_of(task);

	if (process && !task->signal->live.counter) {
		settle_process((__u64)task->signal, process);
		process->exited_at = bpf_ktime_get_ns();
	}
	return 0;
}

/*
 * A task still runs after sched_process_exit, tearing down its memory, and that time is its own.
 * The main thread is freed after all others, so this is where a process really ends. Some kernels
 * now and then free one without running this hook; a later charge_processes() removes those.
 */
SEC("tp_btf/sched_process_free")
int BPF_PROG(follow_free, struct task_struct *task)
{
	TIMED_HOOK;
	/* Other threads have no exit signal, nor has a main one that another's exec has replaced.
	 */
	struct process *process = task->exit_signal >= 0 ? process_of(task) : NULL;

	if (process) {
		settle_process((__u64)task->signal, process);
		process_remove((__u64)task->signal, process);
	}
	return 0;
}
