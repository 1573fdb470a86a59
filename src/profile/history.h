/* When the parts of a joined profile were taken: time in slices, which grow as it does. */
#pragma once

#include <stdint.h>

#include "base/addresses.h"

/* The profiles whose middles fall into one step of the clock. */
struct slice {
	uint64_t number; /* what their samples have as `slice` */
	uint64_t start_ns, end_ns;
	uint64_t covered_ns; /* the sum of their durations */
};

/* A zeroed one is empty. */
struct history {
	ARRAY(struct slice) slices; /* in order of time */
	unsigned widenings;
};

/* Returns the number of the slice that this profile has gone into. */
uint32_t history_add(struct history *history, uint64_t start_ns, uint64_t duration_ns);

/* Merges neighbours until at most `most` are left. Returns what their numbers were divided by. */
uint64_t history_shrink(struct history *history, size_t most);

/* Where the slice with this number is in `slices`, or would be. */
size_t history_find(const struct history *history, uint32_t number);

void history_clear(struct history *history);
