/* The call tree of a profile, for the formats that draw it. */
#pragma once

#include "output/paths.h"

struct tree_node {
	const char *name;
	enum frame_kind kind;
	size_t depth;	 /* 0 for the root, which is named `all` */
	uint64_t offset; /* the weight of all that lies to its left */
	uint64_t weight, self;
	uint64_t other; /* in a comparison, the weight on the other side */
};

struct tree {
	struct paths paths;	       /* owns the names */
	ARRAY(struct tree_node) nodes; /* each before its children, of which the largest is first */
	size_t depth;		       /* the greatest */
};

/* Which of a comparison's two weights a tree is of. */
enum side {
	SIDE_NOW,
	SIDE_BASE
};

/* Leaves out the nodes that have less than `least` on both sides. */
struct tree tree_of(const struct profile *profile, const struct grouping *groups, enum side side,
		    uint64_t least);
void tree_clear(struct tree *tree);
