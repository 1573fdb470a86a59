/* From one sample to its stack in a batch: unwinds, interleaves, and says what is missing. */
#pragma once

#include "capture/batch.h"
#include "capture/sample.h"
#include "process/tracker.h"
#include "profile/phase.h"
#include "runtime/code.h"

typedef uint64_t loss_set;

#define LOSS_BIT(loss) ((loss_set)1 << (loss))
_Static_assert(LOSS_COUNT <= 64, "each loss has a bit");

struct stack_builder;

/* Frames that the filter would drop anyway are left out at once. */
struct stack_builder *stack_builder_new(struct tracker *tracker, struct code_table *code,
					const struct frame_filter *filter);
void stack_builder_free(struct stack_builder *builder);

stack_id stack_build(struct stack_builder *builder, struct batch *batch, struct process *process,
		     const struct raw_sample *sample, loss_set *losses);

/* Of the sample whose stack was built last. */
enum phase stack_builder_phase(const struct stack_builder *builder);
bool stack_builder_met_greenlet(const struct stack_builder *builder);
