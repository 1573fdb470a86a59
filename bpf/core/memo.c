/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/memo.h"

/* 0 for the one whose memo is in the process. */
static __u64 instance_owner(const struct process *process, const struct memos *memos)
{
	return memos->header == process->runtime_ref.header
		       ? 0
		       : hash_mix(hash_mix(0, process->who.image), memos->header);
}

static __u64 thread_owner(struct task_struct *task, const struct process *process, __u64 instance)
{
	return hash_mix(hash_mix(process->who.image, task->start_time), task->pid) + instance;
}

static struct cached_thread *cached_thread_of(struct task_struct *task, __u64 instance)
{
	return bpf_map_lookup_elem(&thread_memos,
				   &(__u32){(task->pid + instance) % CACHED_THREADS});
}

static struct cached_instance *cached_instance_of(__u64 instance)
{
	return instance
		       ? bpf_map_lookup_elem(&instance_memos, &(__u32){instance % CACHED_INSTANCES})
		       : NULL;
}

void load_memos(struct task_struct *task, const struct process *process, struct memos *memos)
{
	__u64 owner = instance_owner(process, memos);
	struct cached_thread *thread = cached_thread_of(task, owner);
	struct cached_instance *instance = cached_instance_of(owner);

	if (thread && thread->owner == thread_owner(task, process, owner))
		memos->thread = thread->memo;
	else
		__builtin_memset(&memos->thread, 0, sizeof(memos->thread));

	if (!instance)
		memos->process = process->memo;
	else if (instance->owner == owner)
		memos->process = instance->memo;
	else
		__builtin_memset(&memos->process, 0, sizeof(memos->process));
}

void store_memos(struct task_struct *task, struct process *process, const struct memos *memos)
{
	__u64 owner = instance_owner(process, memos);
	struct cached_thread *thread = cached_thread_of(task, owner);
	struct cached_instance *instance = cached_instance_of(owner);

	if (thread) {
		thread->owner = thread_owner(task, process, owner);
		thread->memo = memos->thread;
	}
	if (instance)
		*instance = (struct cached_instance){owner, memos->process};
	else
		process->memo = memos->process;
}
