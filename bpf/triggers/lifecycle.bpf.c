/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps the table of processes as they fork, move, exec and exit, and tells the daemon. */
#include "core/cost.h"
#include "core/current.h"
#include "core/locate.h"
#include "core/scope_table.h"

struct exec_space {
	struct record_head head;
	char arguments[MAX_ARGUMENT_BYTES];
};

struct fork_space {
	struct locate_space locate;
	struct budget budget;
};

struct program_key {
	__u64 inode;
	__u32 device;
	__u32 generation;
};

/* One each, since a preemptible kernel may run one hook in the middle of another. */
DEFINE_MAP(fork_space, PERCPU_ARRAY, __u32, struct fork_space, 1, 0);
DEFINE_MAP(exec_space, PERCPU_ARRAY, __u32, struct exec_space, 1, 0);

DEFINE_MAP(seen_programs, LRU_HASH, struct program_key, __u8, 2048, 0);

static const __u32 zero = 0;

/*
 * The parent may never have been sampled, and the child will lack the pages that the search reads.
 * So this is the moment to search.
 */
static __always_inline void inherit(struct task_struct *task, struct process *parent,
				    struct process *child)
{
	struct fork_space *space = bpf_map_lookup_elem(&fork_space, &zero);

	if (space && task->mm) {
		budget_start(&space->budget, bpf_ktime_get_ns() + NS_IN_INTERRUPT);
		locate_interpreter(&(struct target){&space->budget}, task->mm, parent,
				   &space->locate);
	}
	child->runtime_ref = parent->runtime_ref;
	child->search = parent->search;
	child->sampled_exec_vm = parent->sampled_exec_vm;
}

/* Works out why and where a new process is followed. False if it isn't. */
static __always_inline bool select_child(struct task_struct *task, const struct process *parent,
					 struct task_struct *new_task, struct process *child)
{
	if (parent && parent->who.selection & SELECT_CHILDREN)
		child->who.selection = parent->who.selection;
	else if (!settings.every_process && !settings.by_scope)
		return false;

	/* Only a new PID namespace or CLONE_INTO_CGROUP parts a child from its parent. */
	if (share_scope(task->group_leader, new_task)) {
		if (!parent && !settings.every_process)
			return false;
		child->who.scope = parent ? parent->who.scope : 0;
	}
	if (!child->who.scope) {
		if (!visible_id(new_task))
			return false;
		child->who.scope = scope_of(new_task);
		visit_scope(new_task, child->who.scope, DESCRIBER_FORK);
	}
	return verdict_on(child) != VERDICT_REJECTED;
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

SEC("tp_btf/sched_process_fork")
int BPF_PROG(follow_fork, struct task_struct *task, struct task_struct *new_task)
{
	TIMED_HOOK;
	struct process *parent, *child, fresh = {};

	if (new_task->signal == task->signal)
		return 0; /* a thread */
	parent = process_of(task);
	if (!select_child(task, parent, new_task, &fresh))
		return 0;

	if (parent)
		inherit(task, parent, &fresh);
	child = process_add(new_task, &fresh);
	if (child)
		announce_fork(task, parent, new_task, child);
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

/* A program that has not run before may be an interpreter that the daemon has yet to read. */
static __always_inline bool is_new_program(struct mm_struct *mm)
{
	struct inode *inode = BPF_CORE_READ(mm, exe_file, f_inode);
	struct program_key key = {
		.inode = BPF_CORE_READ(inode, i_ino),
		.device = BPF_CORE_READ(inode, i_sb, s_dev),
		.generation = BPF_CORE_READ(inode, i_generation),
	};

	if (bpf_map_lookup_elem(&seen_programs, &key))
		return false;
	bpf_map_update_elem(&seen_programs, &key, &zero, BPF_ANY);
	return true;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(follow_exec, struct task_struct *task)
{
	TIMED_HOOK;
	struct process *process = process_of(task);
	struct mm_struct *mm = task->mm;
	struct exec_space *space;
	bool is_new;
	__u64 size;

	if (!process)
		return 0;
	process->who.image = next_serial();
	process->runtime_ref = (struct runtime_ref){};
	process->search = (struct search){};
	process->sampled_exec_vm = process->state_slot = 0;

	space = bpf_map_lookup_elem(&exec_space, &zero);
	if (!space)
		return 0;
	is_new = is_new_program(mm);
	fill_head(&space->head, is_new ? RECORD_EXEC_NEW : RECORD_EXEC, task, process);
	size = at_most(mm->arg_end - mm->arg_start, sizeof(space->arguments));
	bpf_probe_read_user(space->arguments, size, (void *)mm->arg_start);
	send_event(space, sizeof(space->head) + size, is_new);

	/* Last, since this is what lets the sampler read the new address space. */
	process->mm = (__u64)mm;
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
 * now and then free one without running this hook; the daemon's next charge removes those.
 */
SEC("tp_btf/sched_process_free")
int BPF_PROG(follow_free, struct task_struct *task)
{
	TIMED_HOOK;
	__u64 key = (__u64)task->signal;
	struct process *process;

	if (task->exit_signal < 0)
		return 0; /* not the main thread, or one that another's exec has replaced */
	process = process_of(task);
	if (!process)
		return 0;

	settle_process(key, process);
	process_remove(key, process);
	return 0;
}
