/* Adding profiles up, one at a time, in memory that follows their distinct stacks. */
#pragma once

#include "profile/history.h"
#include "profile/profile.h"

struct join_options {
	/* If set, samples are left out unless it accepts their labels. */
	bool (*selects)(const struct profile *profile, labels_id labels, void *context);
	void *context;

	/* If set, it is filled unless a time is missing, and samples stay apart by slice. */
	struct history *history;
};

struct join;

struct join *join_new(const struct join_options *options);
void join_free(struct join *join);
DEFINE_CLEANUP(struct join *, join_free);

/* Adds nothing on failure: -EMEDIUMTYPE if it measures something else, or -EOVERFLOW. */
int join_add(struct join *join, const struct profile *profile);

/* The sum so far, or NULL if nothing has been added. */
const struct profile *join_peek(const struct join *join);

/*
 * The sum, after which only join_free() may follow. Weights are exact. The period is the shortest,
 * and counts are scaled to it. The start is the earliest, and durations add up, so that a rate is
 * that of one host while it was profiled. What any profile leaves unknown is unknown. It has
 * times if all have, at one rate. Levels are taken to be of one time: report/levels.h picks them.
 */
struct profile *join_finish(struct join *join);
