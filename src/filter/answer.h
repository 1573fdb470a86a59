/* From a profile to what `record` and `report` show of it. Errors and warnings are logged. */
#pragma once

#include "filter/filters.h"
#include "output/outputs.h"

struct question {
	const struct filters *filters;
	const struct frame_filter *frames; /* NULL if it has been applied already */
	const struct call_query *calls;
	const struct outputs *outputs;
	bool keeps_recording; /* the profile exists nowhere else, so pprof gets all of it */
};

/* It points into itself, and so can't be moved. */
struct answer {
	struct renditions profiles;
	struct calls calls;
	struct outputs outputs; /* the question's, with the calls among their options */
};

/* Takes over the profile. Even after a failure the answer can be written. */
int answer_find(const struct question *question, struct profile *profile, struct answer *answer);

void answer_clear(struct answer *answer);
