/* From one sample to its stack in a batch: unwinds, interleaves, and counts what is missing. */
#pragma once

#include "capture/batch.h"
#include "capture/sample.h"
#include "python/code.h"
#include "track/tracker.h"

struct stack_builder;

/* Frames that the filter would drop anyway are left out at once. */
struct stack_builder *stack_builder_new(struct tracker *tracker, struct code_table *code,
					const struct frame_filter *filter);
void stack_builder_free(struct stack_builder *builder);

stack_id stack_build(struct stack_builder *builder, struct batch *batch, struct process *process,
		     const struct raw_sample *sample);
