/* From the kernel's record of a sample to its stack and its thread's labels. */
#pragma once

#include "capture/aggregator.h"

struct intake;

/* Takes over the builder. */
struct intake *intake_new(struct tracker *tracker, struct thread_table *threads,
			  struct stack_builder *stacks, struct aggregator *aggregator);
void intake_free(struct intake *intake);

/* Says once, if a process runs greenlets, how to see those that wait. */
void intake_hint_at_tasks(struct intake *intake);

/* Puts a sample's stack and names into the current batch, but doesn't count it. */
struct trace intake_trace(struct intake *intake, const struct raw_sample *raw);

void intake_sample(struct intake *intake, const struct raw_sample *raw);
void intake_repeat(struct intake *intake, const struct repeat_record *record);

/* At the end of a batch: forgets the stacks that repeats refer to. */
void intake_forget_waits(struct intake *intake);
