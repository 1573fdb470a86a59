/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * A round visits threads, and accounts for their time off the CPU. The task iterator spends several
 * cache misses on each thread, so a watch list, which costs one, tells which have to be visited.
 */
#pragma once

#include "core/wall/reader.h"

/* One of the threads that the last full round met. */
struct watched {
	__u64 task;	/* which may have been freed */
	__u64 activity; /* ALWAYS_WOKEN unless it was blocked, and has been seen to */
	__u32 key;	/* in `waiters` */
	__u32 tid;
};

DEFINE_MAP(watch_list, ARRAY, __u32, struct watched, MAX_WATCHED_THREADS, 0);

/* False if the thread has to be visited again, perhaps once the worker has waited for a page. */
bool visit_thread(struct bpf_iter__task *iterator, struct task_struct *task);

/* Lists the watched threads that are not where they were, in control.wall. */
void list_woken_threads(void);
