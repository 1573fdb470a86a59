/* The timeline of a sum of profiles, in which a thread goes on from one profile to the next. */
#pragma once

#include "base/array.h"
#include "profile/profile.h"

/* A zeroed one is empty. */
struct joined_times {
	struct timeline *timeline;
	ARRAY(uint32_t) places; /* in the sum, of each sample of each profile */
	uint32_t series;	/* a track goes on only within one; the caller may start another */
};

/*
 * `new_indexes` says where in the sum the profile's samples have gone, as rewrite_run() gives it.
 * Returns how many samples' times found no room.
 */
uint64_t joined_times_add(struct joined_times *times, const struct profile *profile,
			  const uint32_t *new_indexes);

/* After the sum itself has been rewritten. */
void joined_times_move(struct joined_times *times, const uint32_t *new_indexes);

/* Hands them to the sum, and is then empty. */
void joined_times_finish(struct joined_times *times, struct profile *sum);

void joined_times_clear(struct joined_times *times);
