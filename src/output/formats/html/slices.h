/* A profile cut into slices of time, for the page's chart. */
#pragma once

#include "output/format.h"

#define NO_SLICE UINT32_MAX

/* What a sample has in one slice, or at no known time. */
struct part {
	uint32_t sample, slice; /* indexes */
	uint64_t count, weight;
};

/* A zeroed one is empty. */
struct sliced {
	ARRAY(struct slice) slices; /* none, or several */
	ARRAY(struct part) parts;   /* those of a sample add up to it */
	bool is_timed;		    /* by the samples' own times */
};

/* By the history if that has several slices, else by the profile's timeline if it has one. */
int sliced_make(const struct profile *profile, const struct history *history, struct sliced *ret);

void sliced_clear(struct sliced *sliced);
