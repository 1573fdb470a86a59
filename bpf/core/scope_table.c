/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/scope_table.h"

#define MAX_ANCESTOR_DISTANCE 256 /* to those outside a scope */
#define MAX_ANCESTORS 4096

static struct pid_namespace *pid_namespace_of(struct task_struct *task)
{
	__u64 namespace = 0;
	int number;

	read_upid(task, BPF_CORE_READ(task, thread_pid, level), &number, &namespace);
	return (void *)namespace;
}

/* A task's PID namespace is its ancestor's, or lies below that. */
static bool share_pid_namespace(struct task_struct *task, struct task_struct *ancestor)
{
	return BPF_CORE_READ(task, thread_pid, level) == BPF_CORE_READ(ancestor, thread_pid, level);
}

static bool share_scope(struct task_struct *task, struct task_struct *ancestor)
{
	return BPF_CORE_READ(task, cgroups) == BPF_CORE_READ(ancestor, cgroups) &&
	       share_pid_namespace(task, ancestor);
}

/* A namespace's number is reused at once, so it goes by when its first process started. */
__u64 scope_of(struct task_struct *task)
{
	struct pid_namespace *namespace = pid_namespace_of(task);

	return hash_mix(hash_cgroups(task), BPF_CORE_READ(namespace, child_reaper, start_time));
}

struct ancestor_search {
	struct task_struct *task, *ancestor;
	struct scope_space *space;
};

static long note_outer_ancestor(__u32 distance, struct ancestor_search *search)
{
	struct task_struct *child = search->ancestor;
	struct task_struct *ancestor = BPF_CORE_READ(child, real_parent, group_leader);
	struct scope_space *space = search->space;
	struct outer_ancestor outer = {visible_id(ancestor), false};

	if (!outer.pid || space->ancestor_count >= MAX_OUTER_ANCESTORS)
		return LOOP_BREAK;
	search->ancestor = ancestor;
	if (share_scope(search->task, ancestor))
		return LOOP_CONTINUE;
	outer.shares_pid_namespace = share_pid_namespace(search->task, ancestor);
	space->record.outer_ancestors[at_most(space->ancestor_count++, MAX_OUTER_ANCESTORS - 1)] =
		outer;
	return LOOP_CONTINUE;
}

/* Urgent, since the files that name a container may not outlast it by much. */
static bool describe_scope(struct task_struct *task, __u64 scope, __u32 describer)
{
	struct scope_space *space = bpf_map_lookup_elem(&scope_space, &describer);
	struct ancestor_search search = {task, task, space};

	if (!space)
		return false;
	space->record = (struct scope_record){};
	space->record.head.type = RECORD_SCOPE;
	space->record.head.time = bpf_ktime_get_ns();
	space->record.head.who.scope = scope;
	space->ancestor_count = 0;
	repeat(MAX_ANCESTOR_DISTANCE, note_outer_ancestor, &search);
	read_cgroup_paths(task, &space->paths);
	return send_event(
		space, sizeof(space->record) + at_most(space->paths.size, MAX_CGROUP_BYTES), true);
}

enum verdict visit_scope(struct task_struct *task, __u64 scope, enum describer describer)
{
	struct scope_state *state = bpf_map_lookup_elem(&scope_states, &scope);

	if (state) {
		state->census = control.census;
		return state->verdict;
	}
	/* In this order, so that no other CPU can name it ahead of its record. */
	if (describe_scope(task, scope, describer) &&
	    bpf_map_update_elem(&scope_states, &scope,
				&(struct scope_state){VERDICT_NONE, control.census}, BPF_NOEXIST) &&
	    !bpf_map_lookup_elem(&scope_states, &scope))
		count_loss(LOSS_PROCESS_TABLE_FULL);
	return VERDICT_NONE;
}

enum verdict verdict_on(const struct process *process)
{
	struct scope_state *state;

	if (settings.every_process || process->who.selection)
		return VERDICT_SELECTED;
	state = bpf_map_lookup_elem(&scope_states, &process->who.scope);
	return state ? state->verdict : VERDICT_NONE;
}

void settle_process(__u64 key, struct process *process)
{
	struct trial_record record = {.head.type = RECORD_TRIAL};
	enum verdict verdict = verdict_on(process);

	if (verdict == VERDICT_SELECTED) {
		charge_process(key, process);
		return;
	}
	record.ns = take_process_time(key, process);
	if (verdict == VERDICT_REJECTED)
		return;
	record.head.time = bpf_ktime_get_ns();
	record.head.who = process->who;
	send_event(&record, sizeof(record), false);
}

void move_process(__u64 key, struct process *process, __u64 scope)
{
	if (process->who.scope == scope)
		return;
	settle_process(key, process);
	process->who.scope = scope;
	if (verdict_on(process) == VERDICT_REJECTED)
		process_remove(key, process);
}

void adopt_process(struct task_struct *task, __u64 scope, __u32 selection)
{
	struct process fresh = {};
	struct record_head head;

	fresh.who.scope = scope;
	fresh.who.selection = selection;
	fresh.charged_ns = process_cpu_ns((__u64)task->signal);
	if (!process_add(task, &fresh))
		return;
	fill_head(&head, RECORD_FOUND, task, &fresh);
	send_event(&head, sizeof(head), false);
}

bool select_child(struct task_struct *task, const struct process *parent,
		  struct task_struct *new_task, struct process *child)
{
	if (parent && parent->who.selection & SELECT_CHILDREN)
		child->who.selection = parent->who.selection;
	else if (!settings.every_process && !settings.by_scope)
		return false;

	/* Only a new PID namespace or CLONE_INTO_CGROUP parts a child from its parent. */
	if (share_scope(new_task, task->group_leader)) {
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
	return pid ? LOOP_CONTINUE : LOOP_BREAK;
}

void meet_process(struct task_struct *task)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	struct ancestry ancestry = {leader, 0};
	struct process *process;
	enum verdict verdict;
	__u64 scope;

	if (!visible_id(leader))
		return;
	if (!settings.every_process)
		repeat(MAX_ANCESTORS, visit_ancestor, &ancestry);
	if (!ancestry.selection && !settings.every_process && !settings.by_scope &&
	    !process_of(task))
		return;

	scope = scope_of(leader);
	verdict = visit_scope(leader, scope, DESCRIBER_CENSUS);
	/* Only now: the verifier checks all that follows once with an entry, and once without. */
	process = process_of(task);
	if (process) {
		process->who.selection |= ancestry.selection;
		move_process((__u64)task->signal, process, scope);
	} else if (settings.every_process || ancestry.selection || verdict == VERDICT_SELECTED ||
		   verdict == VERDICT_TRIAL) {
		adopt_process(task, scope, ancestry.selection);
	}
}
