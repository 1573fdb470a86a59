/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Following and selecting processes by their scope; see scope.h. */
#pragma once

#include "core/cgroup.h"
#include "core/cputime.h"
#include "core/process.h"

#define MAX_OUTER_ANCESTOR_DISTANCE 256

/* Each has its own space, since a preemptible kernel may run one in the middle of another. */
enum describer {
	DESCRIBER_CENSUS,
	DESCRIBER_FORK,
	DESCRIBER_MOVE,
	DESCRIBER_COUNT,
};

struct scope_space {
	struct scope_record record;
	struct cgroup_paths paths;
	__u64 outer_ancestor_count;
};

DEFINE_MAP(scope_space, PERCPU_ARRAY, __u32, struct scope_space, DESCRIBER_COUNT, 0);

/* Every scope that has been described. The daemon sets verdicts, and removes empty ones. */
DEFINE_MAP(scope_states, HASH, __u64, struct scope_state, MAX_SCOPES, BPF_F_NO_PREALLOC);

static __always_inline struct pid_namespace *pid_namespace_of(struct task_struct *task)
{
	__u64 namespace = 0;
	int number;

	read_upid(task, BPF_CORE_READ(task, thread_pid, level), &number, &namespace);
	return (void *)namespace;
}

static __always_inline bool share_scope(struct task_struct *a, struct task_struct *b)
{
	return BPF_CORE_READ(a, cgroups) == BPF_CORE_READ(b, cgroups) &&
	       pid_namespace_of(a) == pid_namespace_of(b);
}

/* A namespace's number is reused at once, so it goes by when its first process started. */
static __always_inline __u64 scope_of(struct task_struct *task)
{
	struct pid_namespace *namespace = pid_namespace_of(task);

	return hash_mix(hash_cgroups(task), BPF_CORE_READ(namespace, child_reaper, start_time));
}

struct outer_ancestor_search {
	struct task_struct *task, *ancestor;
	struct scope_space *space;
};

static long note_outer_ancestor(__u32 distance, struct outer_ancestor_search *search)
{
	struct task_struct *child = search->ancestor;
	struct task_struct *ancestor = BPF_CORE_READ(child, real_parent, group_leader);
	struct scope_space *space = search->space;
	struct outer_ancestor outer_ancestor = {visible_id(ancestor), false};

	if (!outer_ancestor.pid || space->outer_ancestor_count >= MAX_OUTER_ANCESTORS)
		return LOOP_BREAK;
	search->ancestor = ancestor;
	if (share_scope(search->task, ancestor))
		return LOOP_CONTINUE;
	outer_ancestor.shares_pid_namespace =
		pid_namespace_of(search->task) == pid_namespace_of(ancestor);
	space->record
		.outer_ancestors[at_most(space->outer_ancestor_count++, MAX_OUTER_ANCESTORS - 1)] =
		outer_ancestor;
	return LOOP_CONTINUE;
}

/* Urgent, since the files that name a container may not outlast it by much. */
static __always_inline bool describe_scope(struct task_struct *task, __u64 scope, __u32 describer)
{
	struct scope_space *space = bpf_map_lookup_elem(&scope_space, &describer);
	struct outer_ancestor_search search = {task, task, space};

	if (!space)
		return false;
	space->record = (struct scope_record){};
	space->record.head.type = RECORD_SCOPE;
	space->record.head.time = bpf_ktime_get_ns();
	space->record.head.who.scope = scope;
	space->outer_ancestor_count = 0;
	repeat(MAX_OUTER_ANCESTOR_DISTANCE, note_outer_ancestor, &search);
	read_cgroup_paths(task, &space->paths);
	return send_event(
		space, sizeof(space->record) + at_most(space->paths.size, MAX_CGROUP_BYTES), true);
}

/* Notes that the task is there, and describes the scope unless that has been done. */
static __always_inline enum verdict visit_scope(struct task_struct *task, __u64 scope,
						enum describer describer)
{
	struct scope_state *scope_state = bpf_map_lookup_elem(&scope_states, &scope);

	if (scope_state) {
		scope_state->census = control.census;
		return scope_state->verdict;
	}
	/* In this order, so that no other CPU can name it ahead of its record. */
	if (describe_scope(task, scope, describer) &&
	    bpf_map_update_elem(&scope_states, &scope,
				&(struct scope_state){VERDICT_NONE, control.census}, BPF_NOEXIST) &&
	    !bpf_map_lookup_elem(&scope_states, &scope))
		count_loss(LOSS_PROCESS_TABLE_FULL);
	return VERDICT_NONE;
}

static __always_inline enum verdict verdict_on(const struct process *process)
{
	struct scope_state *scope_state;

	if (settings.every_process || process->who.selection)
		return VERDICT_SELECTED;
	scope_state = bpf_map_lookup_elem(&scope_states, &process->who.scope);
	return scope_state ? scope_state->verdict : VERDICT_NONE;
}

/* Accounts for a process's time as it leaves its scope, whether or not it lives on. */
static __always_inline void settle_process(__u64 key, struct process *process)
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

static __always_inline void move_process(__u64 key, struct process *process, __u64 scope)
{
	if (process->who.scope == scope)
		return;
	settle_process(key, process);
	process->who.scope = scope;
	if (verdict_on(process) == VERDICT_REJECTED)
		process_remove(key, process);
}

/* Enters a process that has been running unobserved. */
static __always_inline void adopt_process(struct task_struct *task, __u64 scope, __u32 selection)
{
	struct process *process, fresh = {};
	struct record_head head;

	fresh.who.scope = scope;
	fresh.who.selection = selection;
	fresh.charged_ns = process_cpu_ns((__u64)task->signal);
	process = process_add(task, &fresh);
	if (!process)
		return;
	fill_head(&head, RECORD_FOUND, task, process);
	send_event(&head, sizeof(head), false);
}
