/* A profile as its reader sees it: each stack a path of texts below its groups, each path once. */
#pragma once

#include "base/interner.h"
#include "output/format.h"

/* The kind of a group's root frame, beyond those of `enum frame_kind`. */
#define KIND_GROUP FRAME_KIND_COUNT

struct path {
	const uint32_t *names; /* from the root */
	size_t depth;	       /* at least 1 */
	uint64_t count, value, base;
};

struct paths {
	ARRAY(struct path) all; /* in no useful order, and free to be sorted */
	struct interner names, sequences;
	ARRAY(enum frame_kind) kinds; /* of each name */
};

struct paths *paths_new(const struct profile *profile, const struct format_options *options);
void paths_free(struct paths *paths);
DEFINE_CLEANUP(struct paths *, paths_free);

const char *paths_name(const struct paths *paths, uint32_t name);

/* How many frames two sequences have in common at their root. */
size_t shared_depth(const uint32_t *a, size_t a_depth, const uint32_t *b, size_t b_depth);
