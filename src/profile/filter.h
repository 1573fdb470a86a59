/* The frame options: which frames of a profile are kept, and in how much detail. */
#pragma once

#include <stdbool.h>

#include "base/string_list.h"
#include "profile/profile.h"

/* A zeroed one drops the interpreter's own frames and nothing else. */
struct frame_filter {
	bool python_only; /* a stack without Python frames becomes `[native]` */
	bool interpreter_frames;
	bool no_lines;

	/* For fnmatch(), on a library's base name; on its whole path if the pattern has a slash. */
	string_list hidden_libraries;
};

bool frame_filter_keeps(const struct frame_filter *filter, const struct profile *profile,
			mapping_id id);

/* A new profile with the same totals. Stacks that have become equal are merged. */
struct profile *profile_filter(const struct profile *profile, const struct frame_filter *filter);

/* Warns of each hidden library that a profile lacks, before it has been filtered. */
void frame_filter_warn(const struct frame_filter *filter, const struct profile *profile);
