/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The one way to the runtimes' frame walkers. BPF has no function pointers, so it branches. */
#pragma once

#include "runtimes/cpython/walk.h"
#include "runtimes/pypy/index.h"

/* What walks have found out about a process, and about a thread. Any of it may be out of date. */
union process_memo {
	struct cpython_process_memo cpython;
};

union thread_memo {
	struct cpython_thread_memo cpython;
	struct pypy_thread_memo pypy;
};

/* All that changes during a walk. In a map it is opaque to the verifier, whose work stays small. */
union walker_space {
	struct cpython_space cpython;
	struct pypy_space pypy;
};

struct walk_parts {
	const struct runtime_build *build;
	struct python_thread *thread;
	union walker_space *space;
};

/* What the target's walk works with. Whoever calls runtime_walk() defines this. */
struct walk_parts walk_parts_of(const struct target *target);

/* Fills in the thread's results, and updates the memos. The space may hold anything at first. */
void runtime_walk(const struct target *target, union process_memo *process_memo,
		  union thread_memo *thread_memo);

/* Whether the runtime's own allocator shares out the page that has just been touched here. */
bool runtime_pools(const struct target *target, const struct runtime_build *build, __u64 address);
