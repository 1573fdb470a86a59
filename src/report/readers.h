/* Reading many profiles on several threads, and handing them over in their order. */
#pragma once

#include "output/read.h"
#include "report/inputs.h"

/* What profile_read() has given for an input. */
struct read_result {
	const struct input *input;
	int status;
	struct profile *profile; /* which allows repeats, and may be taken over */
	char *why;
};

/*
 * Calls `take` for one input after another, on any of the threads, until it returns an error, which
 * is then the result. Each thread holds one profile, so memory doesn't grow with their number.
 */
int readers_run(const input_list *inputs, const struct read_options *options,
		int (*take)(void *context, struct read_result *result), void *context);
