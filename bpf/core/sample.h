/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Takes one thread's stacks. */
#pragma once

#include "core/budget.h"
#include "core/locate.h"

#define CACHED_THREADS 16384

struct cached_thread {
	__u64 owner;
	union thread_memo memo;
};

/*
 * A counter's overflow is an NMI, which can interrupt the holder of any lock. So what the samplers
 * remember is in plain arrays rather than LRU maps. To lose an entry only costs time.
 */
DEFINE_MAP(thread_memos, ARRAY, __u32, struct cached_thread, CACHED_THREADS, 0);

struct sample_space {
	struct sample_record record;
	__u64 kernel_frames[MAX_KERNEL_FRAMES];
	struct python_thread python;
	struct budget budget;
	struct runtime_build build; /* a copy, since its entry may be reused any time */
	union thread_memo memo;
	union { /* for one step after the other */
		struct locate_space locate;
		union walker_space walker;
		struct copy_space copy;
	};
};

_Static_assert(sizeof(struct sample_space) <= 32 << 10, "the most that a per-CPU map holds");

/* Takes what a helper that copies the kernel's stack returns. */
static inline __u32 frames_in(long size)
{
	return size > 0 ? (__u64)size / sizeof(__u64) : 0;
}

/* Fills in whose sample it is, and no stacks. */
void start_sample(struct task_struct *task, struct process *process, struct sample_record *record);

/* Fills in the record. Its periods, its state and the kernel's frames are up to the caller. */
void take_sample(const struct target *target, struct task_struct *task, struct process *process,
		 struct sample_space *space);

/* Decides how much of the native stack goes into the sample. */
void measure_stack(const struct target *target, struct task_struct *task,
		   struct sample_record *record);

/* The stack is most of a sample. Without it, the rest of the ring buffer lasts for many more. */
void shed_stack_if_crowded(struct sample_record *record);

/* Whether the process has mapped code since its last sample, which the daemon should open now. */
bool has_new_code(struct task_struct *task, struct process *process);
