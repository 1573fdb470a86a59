/* What text and JSON say about a profile: which table, in which order, and how much of it. */
#pragma once

#include "output/ranking.h"

enum charge {
	CHARGE_USUAL,
	CHARGE_LEAF,
	CHARGE_PYTHON, /* see python_first in struct ranking_query */
};

/* With a zeroed one, each output does what is usual for it. */
struct listing {
	bool tree, imports;
	const char *annotate; /* a source file, as the user has named it */

	bool by_total;
	enum charge charge;
	uint64_t limit; /* of the rows of a table */

	bool has_least_share;
	double least_share; /* of the calls in a tree, in percent */
	uint64_t depth;
};

/* The weight of a share, in percent, of a total. */
uint64_t listing_least(uint64_t total, double share);

/* Of `report`. The leaf that touches a page is mostly memset() or the like. */
enum charge listing_usual_charge(const struct profile *profile);

struct ranking_query listing_query(const struct listing *listing, enum charge usual);
