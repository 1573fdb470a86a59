/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "runtimes/runtime.h"

#include "runtimes/cpython/pools.h"

void runtime_walk(const struct target *target, const struct runtime_build *build,
		  struct python_thread *thread, union walker_space *space,
		  union process_memo *process_memo, union thread_memo *thread_memo)
{
	if (build->kind == RUNTIME_CPYTHON) {
		struct cpython_walk walk = {target, &build->cpython, thread, &space->cpython};

		cpython_walk(&walk, &process_memo->cpython, &thread_memo->cpython);
	} else if (READS_JIT_CODE && build->kind == RUNTIME_PYPY) {
		struct pypy_walk walk = {target, &build->pypy, thread, &space->pypy, pypy_index()};

		pypy_walk(&walk, &thread_memo->pypy);
	}
}

/* PyPy's collector moves objects to wherever it has room, and its arenas bear no mark. */
bool runtime_pools(const struct target *target, const struct runtime_build *build, __u64 address)
{
	return build->kind != RUNTIME_CPYTHON || cpython_pools(target, address);
}
