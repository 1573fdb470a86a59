/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/process.h"

__u64 next_serial(void)
{
	return __sync_fetch_and_add(&last_serial, 1) + 1;
}

bool read_upid(struct task_struct *task, __u32 level, int *number, __u64 *namespace)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = (void *)pid + bpf_core_field_offset(struct pid, numbers) +
			    (__u64)level * bpf_core_type_size(struct upid);

	if (!pid || BPF_CORE_READ(pid, level) < level)
		return false;
	*number = BPF_CORE_READ(upid, nr);
	*namespace = (__u64)BPF_CORE_READ(upid, ns);
	return true;
}

__u32 visible_id(struct task_struct *task)
{
	__u64 namespace;
	int number;

	if (!read_upid(task, viewpoint.level, &number, &namespace))
		return 0;
	return namespace == viewpoint.namespace ? number : 0;
}

/* An entry can outlast its process, and then a stranger may come by its key. */
struct process *process_of(struct task_struct *task)
{
	__u64 key = (__u64)task->signal;
	struct process *process = bpf_map_lookup_elem(&processes, &key);

	return process && process->start_time == task->group_leader->start_time ? process : NULL;
}

void fill_head(struct record_head *head, enum record_type type, struct task_struct *task,
	       const struct process *process)
{
	head->type = type;
	head->tid = viewpoint.level ? visible_id(task) : (__u32)task->pid;
	head->time = bpf_ktime_get_ns();
	head->who = process->who;
	bpf_core_read(head->comm, sizeof(head->comm), &task->group_leader->comm);
}

bool send_event(void *record, __u64 size, bool urgent)
{
	if (bpf_ringbuf_output(&ring, record, size, wake_flags(urgent)) == 0)
		return true;
	count_loss(LOSS_PROCESS_EVENT);
	return false;
}

void process_remove(__u64 key, const struct process *process)
{
	struct record_head head = {.type = RECORD_EXIT};

	head.time = bpf_ktime_get_ns();
	head.who = process->who;
	send_event(&head, sizeof(head), false);
	bpf_map_delete_elem(&processes, &key);
	control.wall.list_is_stale = true;
}

bool process_add(struct task_struct *task, struct process *process)
{
	__u64 key = (__u64)task->signal;
	struct process *old = bpf_map_lookup_elem(&processes, &key);

	if (old && !process_of(task))
		process_remove(key, old);

	process->who.pid = visible_id(task->group_leader);
	if (!process->who.pid)
		return false;
	process->who.process = process->who.image = next_serial();
	process->start_time = task->group_leader->start_time;
	process->mm = (__u64)task->mm;

	if (bpf_map_update_elem(&processes, &key, process, BPF_NOEXIST) == 0) {
		control.wall.list_is_stale = true;
		return true;
	}
	if (!process_of(task))
		count_loss(LOSS_PROCESS_TABLE_FULL);
	return false;
}
