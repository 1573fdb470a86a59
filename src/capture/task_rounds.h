/*
 * Samples of asyncio tasks, taken in rounds from outside.
 *
 * A task that awaits other tasks is a part of their stacks. Every other one gives a sample, which
 * comes on top of its thread's own and stands for the time since its process was last read.
 *
 * For a listing, `each_task` gives every task a sample.
 */
#pragma once

#include "capture/errands.h"
#include "capture/roster.h"
#include "capture/wall.h"
#include "runtime/code.h"

struct task_sink {
	/* The current profile, or NULL if it is full. */
	struct profile *(*profile)(void *context);
	void (*count)(void *context, struct wait wait, const struct record_head *head,
		      uint32_t count, enum thread_state state);
	void (*lose)(void *context, enum loss loss, uint64_t count);
	void *context;
};

struct task_rounds;

struct task_rounds *task_rounds_new(struct roster *roster, struct errands *errands,
				    struct code_table *code, const struct task_sink *sink,
				    uint64_t period, bool each_task);
void task_rounds_free(struct task_rounds *rounds);

/* Starts a round if one is due. Its samples arrive in errands_collect(). */
void task_rounds_tick(struct task_rounds *rounds, uint64_t now);

/* Starts one in any case. */
void task_rounds_start(struct task_rounds *rounds, uint64_t now);

/* Waits a minute at most for the round that is under way, and counts what it has not finished. */
void task_rounds_finish(struct task_rounds *rounds);

/* Numbers the tasks that share a name, so that each has a track of its own in a timeline. */
void task_rounds_keep_apart(struct task_rounds *rounds);
