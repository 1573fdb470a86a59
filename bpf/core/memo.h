/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Keeps the walkers' memos from one sample to the next. */
#pragma once

#include "core/process.h"

#define CACHED_THREADS 16384
#define CACHED_INSTANCES 1024

struct cached_thread {
	__u64 owner;
	union thread_memo memo;
};

struct cached_instance {
	__u64 owner;
	union process_memo memo;
};

/*
 * A counter's overflow is an NMI, which can interrupt the holder of any lock. So what the samplers
 * remember is in plain arrays rather than LRU maps. To lose an entry only costs time.
 */
DEFINE_MAP(thread_memos, ARRAY, __u32, struct cached_thread, CACHED_THREADS, 0);

/* A process has room for the memo of one instance. These are of the others. */
DEFINE_MAP(instance_memos, ARRAY, __u32, struct cached_instance, CACHED_INSTANCES, 0);

/* Those of one thread in one instance. */
struct memos {
	__u64 header; /* the instance's; set before they are loaded */
	union process_memo process;
	union thread_memo thread;
};

void load_memos(struct task_struct *task, const struct process *process, struct memos *memos);
void store_memos(struct task_struct *task, struct process *process, const struct memos *memos);
