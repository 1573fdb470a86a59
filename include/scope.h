/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A process's scope is its PID namespace together with its cgroup in every hierarchy. That is
 * all the kernel knows of containers and units, on any version of cgroups, and it tells apart even
 * the rootless containers that get no cgroup. The kernel describes each scope once, and the
 * daemon answers with a verdict.
 */
#pragma once

#include "records.h"

#define MAX_SCOPES 16384
#define MAX_OUTER_ANCESTORS 8
#define MAX_CGROUP_BYTES (16 << 10) /* of all paths together */
#define MAX_CGROUP_NAME_BYTES 256

enum verdict {
	VERDICT_NONE,  /* the daemon has yet to hear of it; processes that enter are on trial */
	VERDICT_TRIAL, /* the daemon is waiting for a container's name */
	VERDICT_SELECTED,
	VERDICT_REJECTED,
};

struct scope_state {
	__u32 verdict;
	__u32 census; /* the value of control.census when a process was last seen there */
};

/* An ancestor that is not in the scope, as the supervisor of a container isn't. */
struct outer_ancestor {
	__u32 pid;
	__u32 shares_pid_namespace;
};

/*
 * Followed by each cgroup's names from the leaf up, each with a NUL, and then an empty one. A path
 * stops at the root of brood's cgroup namespace, if it passes there.
 */
struct scope_record {
	struct record_head head; /* of `who`, only `scope` is set */
	struct outer_ancestor
		outer_ancestors[MAX_OUTER_ANCESTORS]; /* the nearest first; PID 0 past the last */
};

/* CPU time that counts as accounted if the scope turns out to be selected. */
struct trial_record {
	struct record_head head;
	__u64 ns;
};

_Static_assert(sizeof(struct scope_record) == sizeof(struct record_head) + 64,
	       "records must have no padding");
