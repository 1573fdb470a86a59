/* What has become of each function of a comparison, and whether that is more than noise. */
#pragma once

#include "output/ranking.h"

enum trend {
	TREND_GREW,
	TREND_SHRANK,
	TREND_NOISE,
	TREND_NONE, /* too little to be shown */
};

/* Of self time, or of total time if the query is by that. */
struct change {
	const struct ranking_row *row;
	uint64_t before, now, noise;
	enum trend trend;
};

struct changes {
	struct ranking ranking;
	ARRAY(struct change) items; /* by trend, and within it the largest first */
};

struct changes changes_of(const struct profile *comparison, struct ranking_query query);
void changes_clear(struct changes *changes);

enum trend trend_of(const struct profile *comparison, uint64_t before, uint64_t now,
		    uint64_t noise);
