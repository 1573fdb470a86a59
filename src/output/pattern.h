/*
 * What users name frames and files by: a part of their text, or a POSIX extended pattern. Both are
 * tried, so that a frame can be pasted with its brackets.
 */
#pragma once

#include <regex.h>

#include "profile/profile.h"

struct pattern {
	const char *text;
	bool is_compiled;
	regex_t regex;
};

/* Borrows the text. */
void pattern_init(struct pattern *pattern, const char *text);
void pattern_clear(struct pattern *pattern);

bool pattern_is_in(const struct pattern *pattern, const char *text);
bool pattern_is_all_of(const struct pattern *pattern, const char *text);

/*
 * Sets `matches` for each frame in whose text it is. A file is also found by more of its path than
 * is shown. Returns whether there is such a frame.
 */
bool pattern_mark_frames(const char *text, const struct profile *profile, bool *matches);
