/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Wall time: tells which threads a round has to visit. The task iterator spends several cache
 * misses on each thread, and the watch list one.
 */
#include "core/process.h"
#include "core/waiting.h"

static long look_at_thread(__u32 index, void *context)
{
	struct watched *watched = bpf_map_lookup_elem(&watch_list, &index);
	__u32 count = control.wall.woken_count;
	struct waiter *waiter;

	if (!watched || activity_of(watched->task) == watched->activity)
		return 0;
	waiter = bpf_map_lookup_elem(&waiters, &watched->key);
	if (waiter)
		end_wait(waiter);
	if (count < MAX_WOKEN_THREADS)
		control.wall.woken[count] = (struct woken){index, watched->tid};
	control.wall.woken_count = count + 1;
	return 0;
}

/* Lists the watched threads that are not where they were. */
SEC("syscall")
int find_woken(void *context)
{
	__u64 now = bpf_ktime_get_ns();

	control.wall.woken_count = 0;
	bpf_loop(control.wall.watched_count, look_at_thread, NULL, 0);
	control.wall.watched_at = now;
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
