/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Takes one thread's stacks. */
#pragma once

#include "core/budget.h"
#include "core/locate.h"
#include "core/memo.h"

struct sample_space {
	struct sample_record record;
	struct instance_frames instances[MAX_INSTANCES]; /* sent in one piece with it */
	__u64 kernel_frames[MAX_KERNEL_FRAMES];
	struct python_thread python;
	struct budget budget;
	struct instance_list list; /* copies, since their entries may be reused any time */
	struct runtime_build build;
	struct memos memos;
	__u32 parked; /* see instances.c */
	union {	      /* for one step after the other */
		struct locate_space locate;
		union walker_space walker;
		struct copy_space copy;
	};
};

_Static_assert(sizeof(struct sample_space) <= 32 << 10, "the most that a per-CPU map holds");

/* Whoever defines read_memory() also says which space a target's sample is taken in. */
struct sample_space *sample_space_of(const struct target *target);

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

/* For a process that has an interpreter: adds the instances, their frames and their flags. */
void take_python_stack(const struct target *target, struct task_struct *task,
		       struct process *process, struct sample_space *space);

/* How far it is from an address in the thread's stack to the stack's end. */
__u64 stack_size_from(struct task_struct *task, __u64 address);

/* Where the stack ends that the thread started on. Wrong for a child that a thread has forked. */
__u64 own_stack_end(struct task_struct *task);

/* Decides how much of the native stack goes into the sample. */
void measure_stack(const struct target *target, struct task_struct *task,
		   struct sample_space *space);

/* The stack is most of a sample. Without it, the rest of the ring buffer lasts for many more. */
void shed_stack_if_crowded(struct sample_record *record);

/* Whether the process has mapped code since its last sample, which the daemon should open now. */
bool has_new_code(struct task_struct *task, struct process *process);
