/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What a fork and an exec do to the table of processes, and tell the daemon. */
#pragma once

#include "core/scope_table.h"
#include "core/send.h"

struct fork_space {
	struct locate_space locate;
	struct budget budget;
};

struct exec_space {
	struct record_head head;
	char arguments[MAX_ARGUMENT_BYTES];
};

/* One each, since a preemptible kernel may run one hook in the middle of another. */
DEFINE_MAP(fork_space, PERCPU_ARRAY, __u32, struct fork_space, 1, 0);
DEFINE_MAP(exec_space, PERCPU_ARRAY, __u32, struct exec_space, 1, 0);

struct program_key {
	__u64 inode;
	__u32 device;
	__u32 generation;
};

DEFINE_MAP(seen_programs, LRU_HASH, struct program_key, __u8, 2048, 0);

void fork_process(struct task_struct *task, struct task_struct *new_task);
void exec_process(struct task_struct *task, struct process *process);
