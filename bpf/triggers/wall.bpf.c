/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Wall time: samples the threads that are not on a CPU. */
#include "core/wall/round.h"

/* An iterator that returns 1 is given the same task again. */
SEC("iter.s/task")
int sample_waiting(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	return task && task->mm && !visit_thread(context, task);
}

SEC("syscall")
int find_woken(void *context)
{
	list_woken_threads();
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(note_thread, struct task_struct *task)
{
	if (process_of(task))
		control.wall.list_is_stale = true;
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(forget_exited, struct task_struct *task)
{
	forget_waiter(task->pid);
	return 0;
}

/* A thread that execs takes over the main thread's ID. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(forget_execed, struct task_struct *task, int old_id)
{
	forget_waiter(old_id);
	if (process_of(task))
		control.wall.list_is_stale = true;
	return 0;
}
