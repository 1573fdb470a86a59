/* What sets Austin's folded files apart: lines end in time or memory, and a header says which. */
#pragma once

#include "output/read.h"

enum austin_mode {
	AUSTIN_UNSAID,
	AUSTIN_WALL,
	AUSTIN_CPU,
	AUSTIN_FULL, /* wall time, whether the thread was idle, and memory */
	AUSTIN_MEMORY,
};

/* What a file has told so far. It starts zeroed. */
struct austin {
	bool has_header, has_samples, has_freed;
	enum austin_mode mode;
	uint64_t interval_us, duration_us;
};

struct austin_metrics {
	uint64_t weight;
	const char *state; /* NULL if it isn't known */
};

/* Takes any comment, from its `#` on. These two fail as profile_parse() does. */
int austin_read_comment(struct austin *austin, char *comment, char **why);

/* Takes the numbers off a line's end, and makes `frame;L12` one frame. */
int austin_cut_metrics(struct austin *austin, char *line, struct austin_metrics *ret, char **why);

/* Gives the profile its measure and its counts. Returns a caveat as new text, or NULL. */
char *austin_finish(const struct austin *austin, const struct read_options *options,
		    struct profile *profile);
