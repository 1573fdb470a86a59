/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Walking a task's cgroups, one in each hierarchy. Nothing is locked, so every loop has a bound. */
#pragma once

#include "core/globals.h"
#include "lib/bounded.h"
#include "scope.h"

#define MAX_HIERARCHIES 32

/* The kernfs nodes at the roots of brood's cgroup namespace. */
DEFINE_MAP(cgroup_roots, HASH, __u64, __u8, MAX_HIERARCHIES, 0);

struct cgroup_paths {
	char names[MAX_CGROUP_BYTES + MAX_CGROUP_NAME_BYTES];
	__u64 size;
};

/* Runs in brood's own task. */
void note_cgroup_roots(struct task_struct *task);

/* Of their IDs, which are never given out twice, as their addresses and their paths are. */
__u64 hash_cgroups(struct task_struct *task);

/* In the form that follows a struct scope_record. */
void read_cgroup_paths(struct task_struct *task, struct cgroup_paths *paths);
