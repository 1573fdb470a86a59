/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Following and selecting processes by their enclosure; see enclosure.h. */
#pragma once

#include "core/cgroup.h"
#include "core/cputime.h"
#include "core/process.h"

#define MAX_OUTSIDER_DISTANCE 256

/* Each has its own space, since a preemptible kernel may run one in the middle of another. */
enum describer {
	DESCRIBER_CENSUS,
	DESCRIBER_FORK,
	DESCRIBER_MOVE,
	DESCRIBER_COUNT,
};

struct enclosure_space {
	struct enclosure_record record;
	struct cgroup_paths paths;
	__u64 outsider_count;
};

DEFINE_MAP(enclosure_space, PERCPU_ARRAY, __u32, struct enclosure_space, DESCRIBER_COUNT, 0);

/* Every enclosure that has been described. The daemon sets verdicts, and removes empty ones. */
DEFINE_MAP(standings, HASH, __u64, struct standing, MAX_ENCLOSURES, BPF_F_NO_PREALLOC);

static __always_inline struct pid_namespace *pid_namespace_of(struct task_struct *task)
{
	__u64 namespace = 0;
	int number;

	read_upid(task, BPF_CORE_READ(task, thread_pid, level), &number, &namespace);
	return (void *)namespace;
}

static __always_inline bool share_enclosure(struct task_struct *a, struct task_struct *b)
{
	return BPF_CORE_READ(a, cgroups) == BPF_CORE_READ(b, cgroups) &&
	       pid_namespace_of(a) == pid_namespace_of(b);
}

/* A namespace's number is reused at once, so it goes by when its first process started. */
static __always_inline __u64 enclosure_of(struct task_struct *task)
{
	struct pid_namespace *namespace = pid_namespace_of(task);

	return hash_mix(hash_cgroups(task), BPF_CORE_READ(namespace, child_reaper, start_time));
}

struct outsider_search {
	struct task_struct *task, *ancestor;
	struct enclosure_space *space;
};

static long note_outsider(__u32 distance, struct outsider_search *search)
{
	struct task_struct *child = search->ancestor;
	struct task_struct *ancestor = BPF_CORE_READ(child, real_parent, group_leader);
	struct enclosure_space *space = search->space;
	struct outsider outsider = {visible_id(ancestor), false};

	if (!outsider.pid || space->outsider_count >= MAX_OUTSIDERS)
		return LOOP_BREAK;
	search->ancestor = ancestor;
	if (share_enclosure(search->task, ancestor))
		return LOOP_CONTINUE;
	outsider.shares_pid_namespace =
		pid_namespace_of(search->task) == pid_namespace_of(ancestor);
	space->record.outsiders[at_most(space->outsider_count++, MAX_OUTSIDERS - 1)] = outsider;
	return LOOP_CONTINUE;
}

/* Urgent, since the files that name a container may not outlast it by much. */
static __always_inline bool describe_enclosure(struct task_struct *task, __u64 enclosure,
					       __u32 describer)
{
	struct enclosure_space *space = bpf_map_lookup_elem(&enclosure_space, &describer);
	struct outsider_search search = {task, task, space};

	if (!space)
		return false;
	space->record = (struct enclosure_record){};
	space->record.head.type = RECORD_ENCLOSURE;
	space->record.head.time = bpf_ktime_get_ns();
	space->record.head.who.enclosure = enclosure;
	space->outsider_count = 0;
	repeat(MAX_OUTSIDER_DISTANCE, note_outsider, &search);
	read_cgroup_paths(task, &space->paths);
	return send_event(
		space, sizeof(space->record) + at_most(space->paths.size, MAX_CGROUP_BYTES), true);
}

/* Notes that the task is there, and describes the enclosure unless that has been done. */
static __always_inline enum verdict visit_enclosure(struct task_struct *task, __u64 enclosure,
						    enum describer describer)
{
	struct standing *standing = bpf_map_lookup_elem(&standings, &enclosure);

	if (standing) {
		standing->census = control.census;
		return standing->verdict;
	}
	/* In this order, so that no other CPU can name it ahead of its record. */
	if (describe_enclosure(task, enclosure, describer) &&
	    bpf_map_update_elem(&standings, &enclosure,
				&(struct standing){VERDICT_NONE, control.census}, BPF_NOEXIST) &&
	    !bpf_map_lookup_elem(&standings, &enclosure))
		count_loss(LOSS_PROCESS_TABLE_FULL);
	return VERDICT_NONE;
}

static __always_inline enum verdict verdict_on(const struct process *process)
{
	struct standing *standing;

	if (settings.every_process || process->who.selection)
		return VERDICT_SELECTED;
	standing = bpf_map_lookup_elem(&standings, &process->who.enclosure);
	return standing ? standing->verdict : VERDICT_NONE;
}

/* Accounts for a process's time as it leaves its enclosure, whether or not it lives on. */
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

static __always_inline void move_process(__u64 key, struct process *process, __u64 enclosure)
{
	if (process->who.enclosure == enclosure)
		return;
	settle_process(key, process);
	process->who.enclosure = enclosure;
	if (verdict_on(process) == VERDICT_REJECTED)
		process_remove(key, process);
}

/* Enters a process that has been running unobserved. */
static __always_inline void adopt_process(struct task_struct *task, __u64 enclosure,
					  __u32 selection)
{
	struct process *process, fresh = {};
	struct record_head head;

	fresh.who.enclosure = enclosure;
	fresh.who.selection = selection;
	fresh.charged_ns = process_cpu_ns((__u64)task->signal);
	process = process_add(task, &fresh);
	if (!process)
		return;
	fill_head(&head, RECORD_FOUND, task, process);
	send_event(&head, sizeof(head), false);
}
