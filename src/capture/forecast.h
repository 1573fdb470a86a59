/*
 * Which parts of a stack's copy the unwinder is going to read. Another CPU wrote them, and each
 * step would wait for the return address that the last has led to. But counted from the stack's
 * end, most frames start where one did in the samples before, so they can all be fetched at once.
 */
#pragma once

#include "native/unwind/unwind.h"
#include "records.h"

#define CACHE_LINE_BYTES 64
#define FORECAST_WORDS (MAX_STACK_BYTES / CACHE_LINE_BYTES / 64)

/* A bit for each line, from the stack's end on. A zeroed one expects nothing. */
struct forecast {
	uint64_t newer[FORECAST_WORDS], older[FORECAST_WORDS];
	unsigned samples; /* in the newer */
};

void forecast_prefetch(const struct forecast *forecast, const struct unwind_input *input);
void forecast_learn(struct forecast *forecast, const struct unwind_input *input,
		    const struct native_frame *frames, size_t count);
