/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/lifecycle.h"

/*
 * The parent may never have been sampled, and the child will lack the pages that the search reads.
 * So this is the moment to search.
 */
static void inherit(struct task_struct *task, struct process *parent, struct process *child)
{
	struct fork_space *space = bpf_map_lookup_elem(&fork_space, &(__u32){0});

	if (space && task->mm)
		locate_interpreter(current_target(&space->budget, bpf_ktime_get_ns()), task->mm,
				   parent, &space->locate);
	child->runtime_ref = parent->runtime_ref;
	child->search = parent->search;
	child->sampled_exec_vm = parent->sampled_exec_vm;
}

/* Out of line, so that the search for an interpreter doesn't have the record on the stack. */
static __noinline void announce_fork(struct task_struct *task, const struct process *parent,
				     struct task_struct *new_task, const struct process *child)
{
	struct fork_record record = {};

	if (parent) {
		record.parent = parent->who;
		bpf_core_read(record.parent_comm, sizeof(record.parent_comm),
			      &task->group_leader->comm);
	}
	fill_head(&record.head, RECORD_FORK, new_task, child);
	send_event(&record, sizeof(record), false);
}

void fork_process(struct task_struct *task, struct task_struct *new_task)
{
	struct process *parent = process_of(task), child = {};

	if (!select_child(task, parent, new_task, &child))
		return;
	if (parent)
		inherit(task, parent, &child);
	if (process_add(new_task, &child))
		announce_fork(task, parent, new_task, &child);
}

/* A program that has not run before may be an interpreter that the daemon has yet to read. */
static bool is_new_program(struct mm_struct *mm)
{
	struct inode *inode = mm->exe_file->f_inode;
	struct program_key key = {inode->i_ino, inode->i_sb->s_dev, inode->i_generation};

	if (bpf_map_lookup_elem(&seen_programs, &key))
		return false;
	bpf_map_update_elem(&seen_programs, &key, &(__u8){0}, BPF_ANY);
	return true;
}

void exec_process(struct task_struct *task, struct process *process)
{
	struct exec_space *space = bpf_map_lookup_elem(&exec_space, &(__u32){0});
	struct mm_struct *mm = task->mm;
	bool is_new;
	__u64 size;

	if (!space)
		return;
	process->who.image = next_serial();
	process->runtime_ref = (struct runtime_ref){};
	process->search = (struct search){};
	process->memo = (union process_memo){};
	process->sampled_exec_vm = process->heap_end = 0;

	is_new = is_new_program(mm);
	fill_head(&space->head, is_new ? RECORD_EXEC_NEW : RECORD_EXEC, task, process);
	size = at_most(mm->arg_end - mm->arg_start, sizeof(space->arguments));
	bpf_probe_read_user(space->arguments, size, (void *)mm->arg_start);
	send_event(space, sizeof(space->head) + size, is_new);

	/* Last, since this is what lets the sampler read the new address space. */
	process->mm = (__u64)mm;
}
