/* Unwinds a sample's copy of the stack through the code that its process has mapped. */
#pragma once

#include "capture/forecast.h"
#include "capture/sample.h"
#include "process/tracker.h"
#include "runtime/nesting.h"

#define MAX_NATIVE_FRAMES 1024

/* Start with a zeroed one, and keep it from sample to sample. */
struct native_stack {
	struct native_frame frames[MAX_NATIVE_FRAMES]; /* from the leaf on */
	struct c_frame c_frames[MAX_NATIVE_FRAMES];    /* the same, as runtimes see them */
	struct forecast forecast;
};

/* Sets the `native_count` of `stacks`, whose Python frames may lead the way through a JIT's code.
 */
enum unwind_end native_stack_unwind(struct native_stack *stack, struct tracker *tracker,
				    struct process *process, const struct raw_sample *sample,
				    const struct nesting *nesting, struct thread_stacks *stacks);
