/*
 * Where an allocator keeps its blocks. Up to 3.11 its own lists are static variables without a
 * symbol, and mimalloc's are spread over the threads. But each gives its memory a header at an
 * aligned address, whose fields must agree, so it is those that are looked for.
 */
#pragma once

#include "runtime/cpython/target.h"

#define MAX_FREE_LISTS 3

/* Blocks of one size, side by side. */
struct run {
	uint64_t first, block_size, count;
	uint64_t free_lists[MAX_FREE_LISTS]; /* a free block starts with the next one's address */
	uint64_t least_prefix, most_prefix;  /* of the objects that it may hold; see struct type */
};

typedef ARRAY(struct run) run_list;

struct allocator {
	uint64_t alignment;

	/* Appends the runs with objects that the header at this address describes, if it is one. */
	void (*list_runs)(struct target *target, uint64_t header, uint64_t alignment,
			  run_list *runs);
};

/* Pools have grown in 3.10, unless the build has no radix tree. */
extern const struct allocator pymalloc_small_pools, pymalloc_large_pools;

/* That of free-threaded builds. */
extern const struct allocator mimalloc;
