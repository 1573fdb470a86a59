/* The formats that a profile can be written in. docs/formats.md describes each. */
#pragma once

#include <stdio.h>

#include "profile/history.h"
#include "profile/profile.h"

enum group_key {
	GROUP_CONTAINER,
	GROUP_UNIT,
	GROUP_PROCESS,
	GROUP_PID,
	GROUP_THREAD,
	GROUP_TASK,
	GROUP_STATE,
	GROUP_KEY_COUNT,
};

enum text_parts {
	TEXT_LIST_AND_TREE,
	TEXT_LIST,
	TEXT_TREE,
};

struct format_options {
	enum group_key group_by[GROUP_KEY_COUNT]; /* the root frames, outermost first */
	size_t group_count;
	enum text_parts text;
	const struct history *history;	 /* of the profile, if it has one */
	const struct timeline *timeline; /* for the formats that show when things happened */
};

/* What applies when no --group-by is given. */
#define FORMAT_OPTIONS_DEFAULT \
	((struct format_options){.group_by = {GROUP_PROCESS}, .group_count = 1})

struct format {
	const char *name;
	const char *const *endings; /* with their dot, the usual one first, then NULL */

	/* Flushes the stream. Returns 0, or a negative errno if any write to it has failed. */
	int (*write)(const struct profile *profile, const struct format_options *options,
		     FILE *out);
};

/* A key's name on the command line. */
const char *group_key_name(enum group_key key);

/* Keys separated by commas, or `none`. -EINVAL if one is unknown, empty or repeated. */
int format_parse_groups(const char *list, struct format_options *options);

/* Each returns NULL if there is no such format. */
const struct format *format_by_name(const char *name);
const struct format *format_by_path(const char *path);
const struct format *format_at(size_t index);
