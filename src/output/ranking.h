/* The rows that answer a question about a profile: which functions are hot, or who calls one. */
#pragma once

#include "output/group_table.h"

/* What stands for the caller of a stack's outermost frame. */
#define NO_CALLER "[no caller]"

/* All in words rather than a profile's numbers, so that it can be put to the next profile too. */
struct ranking_query {
	struct grouping columns; /* a function has one row for each group of these */
	bool by_total;
	bool by_line; /* each line of Python counts as a function of its own */

	/*
	 * In a stack with Python frames only those count, so that native and kernel code is charged
	 * to the Python function that called it: that is the code which the reader can change.
	 */
	bool python_first;

	/* With a chain, in which each function calls the one before: who calls its last? */
	ARRAY(char *) chain;
	char *group; /* the only one that counts for the chain */

	/* Optional. Is told each function of each sample, by the `id` of its rows. */
	void (*on_charge)(void *context, uint32_t sample, uint32_t function, bool is_self);
	void *context;
};

struct ranking_row {
	const char *function, *group;
	uint32_t id; /* of the function */
	enum frame_kind kind;
	bool has_frame;
	frame_id frame; /* one of the function's */

	/* For a caller, the self and total time of the chain's first function when called so. */
	uint64_t self, total;
	uint64_t base_self, base_total;

	/* The part of `self` in native and kernel code, without waits for a CPU or the GIL. */
	uint64_t native;
};

/* A zeroed one is empty. It doesn't refer to its profile. */
struct ranking {
	ARRAY(struct ranking_row) rows; /* the hottest first */
	struct interner functions, groups;
};

/* Replaces what it holds. */
void ranking_fill(struct ranking *ranking, const struct profile *profile,
		  const struct ranking_query *query);
void ranking_clear(struct ranking *ranking);
