/* Wall time: starts the kernel's rounds, and remembers the stacks that its repeats refer to. */
#pragma once

#include "capture/stack.h"
#include "kernel/sampler.h"
#include "profile/profile.h"
#include "records.h"

/* Where a thread was last seen waiting, in the current batch. */
struct wait {
	struct labels labels;
	stack_id stack;
	loss_set losses; /* what the stack lacks */
	uint32_t flags;	 /* of enum sample_flag */
};

struct wall;

struct wall *wall_new(struct sampler *sampler, uint64_t period);
void wall_free(struct wall *wall);

/* Starts a round if one is due, and returns when the next will be. */
uint64_t wall_tick(struct wall *wall, uint64_t now);

/*
 * Has the kernel report all time up to now, calling `drain` while it waits, and then forgets every
 * stack: the next batch will be sent its own.
 */
void wall_end_batch(struct wall *wall, void (*drain)(void *context), void *context);

void wall_remember(struct wall *wall, const struct record_head *head, const struct wait *wait);
const struct wait *wall_recall(const struct wall *wall, const struct record_head *head);
