/* The formats that a profile can be written in. docs/formats.md describes each. */
#pragma once

#include <stdio.h>

#include "base/cursor.h"
#include "output/calls/calls.h"
#include "output/listing.h"
#include "profile/history.h"

struct format_options {
	struct grouping groups; /* the root frames */
	bool omits_tree;	/* which in text follows the list */
	struct listing listing;
	string_list own_code;	       /* see own_code_frames() */
	string_list source_folders;    /* see source_find() */
	const struct history *history; /* of the profile, if it has one */
	const struct calls *calls;     /* in it, if they are asked for */
};

/* What applies when no --group-by is given. */
#define FORMAT_OPTIONS_DEFAULT ((struct format_options){.groups = {1, .keys = {"process"}}})

struct read_options;

struct format {
	const char *name;
	const char *const *endings; /* with their dot, the usual one first */
	bool needs_timeline;	    /* a profile with times, unless it is empty */
	bool is_for_scripts;	    /* answers, which users may keep under a profile's name */
	bool takes_levels;	    /* all the same, though they have no times */

	/* Ends with format_finish(), and returns what that does. */
	int (*write)(const struct profile *profile, const struct format_options *options,
		     FILE *out);

	/*
	 * For a format that can be read: whether a file's contents are in it, and filling an empty
	 * profile from them. That fails as profile_parse() does. If it succeeds, it may set `why`
	 * to a caveat: what it had to assume, or to leave out.
	 */
	bool (*recognises)(struct cursor bytes);
	int (*read)(struct cursor bytes, const struct read_options *options,
		    struct profile *profile, char **why);
};

#define ENDINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The registry of what formats/ defines, in the order in which their endings are tried. */
#define FORMATS(X) X(pprof) X(folded) X(html) X(svg) X(text) X(trace) X(speedscope) X(json)

#define X(name) extern const struct format name##_format;
FORMATS(X)
#undef X

extern const struct format *const all_formats[]; /* ended by NULL */

#define format_each(format) \
	for (const struct format *const *next_ = all_formats, *format; ((format) = *next_++);)

/* Each returns NULL if there is no such format. */
const struct format *format_find(const char *name);
const struct format *format_for_path(const char *path);

/* Whether the daemon can write it, and so takes files with its ending for its own. */
bool format_is_storable(const struct format *format);

/* Flushes the stream. Returns 0, or a negative errno if any write to it has failed. */
int format_finish(FILE *out);
