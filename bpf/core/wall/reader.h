/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reads the stack of a thread that is off the CPU. That may sleep, and meanwhile an entry of a hash
 * map can be freed and reused, so no pointer to one is kept that long.
 */
#pragma once

#include "core/send.h"
#include "core/wall/remote.h"
#include "core/wall/waiter.h"

/* One for each worker. */
struct wall_space {
	struct sample_space sample;
	struct process process; /* a copy */
	struct remote remote;
	__u64 visit;	/* any number for the thread and the round */
	__u64 switches; /* the thread's, before it was read */
	__u32 state;	/* an enum thread_state */
	__u32 slot, torn_reads;
	bool sent, visit_again;
	__u8 record[sizeof(struct code_record) + 2 * MAX_TEXT_BYTES + MAX_LINE_TABLE_BYTES];
};

DEFINE_LARGE_ARRAY(wall_spaces, struct wall_space, MAX_WALL_WORKERS);

struct target {
	struct task_struct *task;
	struct wall_space *space;
	struct bpf_iter__task *iterator; /* which has come to that task */
};

_Static_assert(sizeof(struct target) <= sizeof(struct target_room), "see target_by_handle()");

/* With no selection, only Python's waiting is of interest. */
bool is_wanted(struct target *target);

/*
 * Sends the thread's stack, or if there is none to be had, its time alone. Periods and state are in
 * the space, since the verifier would walk all of the reading once for each value on the stack.
 */
bool send_stack(struct target *target);

/* Sends time for which there is no stack, and why. */
bool send_time(struct target *target, __u32 periods, enum thread_state state, enum sample_flag why);
