/* A profile as its reader sees it: each stack a path of texts below its groups, each path once. */
#pragma once

#include "base/interner.h"
#include "output/group.h"

/* The kind of a group's root frame, beyond those of `enum frame_kind`. */
#define KIND_GROUP FRAME_KIND_COUNT

struct path {
	struct stack names; /* in place of frames; at least one */
	uint64_t count, weight, base;
};

struct paths {
	ARRAY(struct path) all; /* in no useful order, and free to be sorted */
	struct interner names, sequences;
	ARRAY(enum frame_kind) kinds; /* of each name */
	ARRAY(uint32_t) of_samples;   /* the number of each one's sequence */
};

struct paths paths_of(const struct profile *profile, const struct grouping *groups);
void paths_clear(struct paths *paths);

const char *paths_name(const struct paths *paths, uint32_t name);
struct stack paths_of_sample(const struct paths *paths, uint32_t sample);

/* How many frames two stacks have in common at their root. */
size_t stack_shared_depth(struct stack a, struct stack b);

/* Puts the stacks through any one call side by side, led by the one that ends there. */
int stack_compare(struct stack a, struct stack b);
