/* The files that -o names. Errors are logged. */
#pragma once

#include "base/string_list.h"
#include "output/format.h"

struct output {
	char *path;
	const struct format *format;
	bool is_made_up; /* the path is brood's choice, and must not replace anything */
};

struct outputs {
	string_list paths;	     /* `-` is standard output */
	const struct format *format; /* or NULL, to go by each one's ending */
	struct format_options options;

	ARRAY(struct output) resolved;
};

/* What the outputs are made from. */
struct renditions {
	struct profile *shown;
	struct profile *page;	   /* if set, for HTML instead */
	struct profile *recording; /* if set, for pprof instead: all that was sampled */
};

/* Gives each path its format, or with no path makes up names. Failure means wrong usage. */
int outputs_resolve(struct outputs *outputs);

bool outputs_have(const struct outputs *outputs, const char *format);
bool outputs_need_timeline(const struct outputs *outputs);
bool outputs_take_levels(const struct outputs *outputs);

/* Finds out now, rather than after the work, whether they can be written. */
int outputs_check(const struct outputs *outputs);

/*
 * Writes all that it can. If one fails the profile is saved elsewhere. Under sudo the files belong
 * to the calling user.
 */
int outputs_write(const struct outputs *outputs, const struct renditions *profiles);

/* Saves a profile that would otherwise be lost in the folder for temporary files. */
void outputs_rescue(const struct profile *profile, const struct format_options *options);

void outputs_clear(struct outputs *outputs);
