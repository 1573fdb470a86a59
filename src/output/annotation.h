/* --annotate: the time of each line of one source file. */
#pragma once

#include "output/format.h"
#include "output/source.h"

struct line_time {
	uint32_t line;
	uint64_t self, total;
	uint64_t innermost; /* the part of `total` in which it was the file's innermost line */
};

/* A zeroed one is empty. */
struct annotation {
	string_id file;
	ARRAY(struct line_time) lines; /* those that have any, in their order */
	struct source source;
	int source_error; /* a negative errno, if that could not be read */
};

/* Fails, and sets `why` to new text, unless the listing names exactly one of the profile's files.
 */
int annotation_of(const struct profile *profile, const struct format_options *options,
		  struct annotation *ret, char **why);
void annotation_clear(struct annotation *annotation);
