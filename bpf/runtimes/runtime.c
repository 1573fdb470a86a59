/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/runtime.h"

#include "runtimes/cpython/pools.h"

struct cpython_walk cpython_walk_of(const struct target *target)
{
	struct walk_parts parts = walk_parts_of(target);

	return (struct cpython_walk){target, &parts.build->cpython, parts.thread,
				     &parts.space->cpython};
}

struct label_reader label_reader_of(const struct target *target)
{
	struct cpython_walk walk = cpython_walk_of(target);

	return (struct label_reader){target, walk.python, &walk.space->labels,
				     &walk.thread->findings};
}

struct pypy_walk pypy_walk_of(const struct target *target)
{
	struct walk_parts parts = walk_parts_of(target);

	return (struct pypy_walk){target, &parts.build->pypy, parts.thread, &parts.space->pypy};
}

struct pypy_index *pypy_index_for(const struct target *target)
{
	return bpf_map_lookup_elem(&pypy_indexes, &(__u32){0});
}

void runtime_walk(const struct target *target, union process_memo *process_memo,
		  union thread_memo *thread_memo)
{
	const struct runtime_build *build = walk_parts_of(target).build;

	if (build->kind == RUNTIME_CPYTHON) {
		struct cpython_walk walk = cpython_walk_of(target);

		cpython_walk(&walk, &process_memo->cpython, &thread_memo->cpython);
	} else if (READS_JIT_CODE && build->kind == RUNTIME_PYPY) {
		struct pypy_walk walk = pypy_walk_of(target);

		pypy_walk(&walk, &thread_memo->pypy);
	}
}

/* PyPy's collector moves objects to wherever it has room, and its arenas bear no mark. */
bool runtime_pools(const struct target *target, const struct runtime_build *build, __u64 address)
{
	return build->kind != RUNTIME_CPYTHON || cpython_pools(target, address);
}
