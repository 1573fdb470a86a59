/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Following and selecting processes by their scope; see scope.h. */
#pragma once

#include "core/cgroup.h"
#include "core/process.h"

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
	__u64 ancestor_count;
};

DEFINE_MAP(scope_space, PERCPU_ARRAY, __u32, struct scope_space, DESCRIBER_COUNT, 0);

/* Every scope that has been described. The daemon sets verdicts, and removes empty ones. */
DEFINE_MAP(scope_states, HASH, __u64, struct scope_state, MAX_SCOPES, BPF_F_NO_PREALLOC);

/* From the daemon: the processes that the user has named, each with an enum selection. */
DEFINE_MAP(named_pids, HASH, __u32, __u32, MAX_NAMED_PIDS, BPF_F_NO_PREALLOC);

__u64 scope_of(struct task_struct *task);

/* Notes that the task is there, and describes the scope unless that has been done. */
enum verdict visit_scope(struct task_struct *task, __u64 scope, enum describer describer);

enum verdict verdict_on(const struct process *process);

/* Accounts for a process's time as it leaves its scope, whether or not it lives on. */
void settle_process(__u64 key, struct process *process);

void move_process(__u64 key, struct process *process, __u64 scope);

/* Enters a process that has been running unobserved. */
void adopt_process(struct task_struct *task, __u64 scope, __u32 selection);

/* Works out why and where a new process is followed. False if it isn't. */
bool select_child(struct task_struct *task, const struct process *parent,
		  struct task_struct *new_task, struct process *child);

/*
 * Enters a running process if it is selected. None is put on trial unasked: the first census just
 * describes a new scope, and the next acts on the verdict.
 */
void meet_process(struct task_struct *task);
