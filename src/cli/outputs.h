/* The files that -o names. Errors are logged. */
#pragma once

#include "cli/options.h"
#include "daemon/store/file.h"

struct output {
	char *path;
	const struct format *format;
	bool is_made_up; /* the path is brood's choice, and must not replace anything */
};

typedef ARRAY(struct output) output_list;

/* Gives each -o its format, or with no -o makes up names. Failure means wrong usage. */
int outputs_choose(const struct options *options, output_list *outputs);

bool outputs_need_timeline(const output_list *outputs);

/* Finds out now, rather than after the work, whether they can be written. */
int outputs_check(const output_list *outputs);

/* Writes all that it can. If one fails the profile is saved elsewhere. `owner` may be NULL. */
int outputs_write(const output_list *outputs, const struct profile *profile,
		  const struct format_options *options, const struct owner *owner);

void outputs_clear(output_list *outputs);
