/*
 * A BPF hash map that only the daemon writes, and whose oldest entry makes room for a new one.
 *
 * An LRU map takes the memory for all of its entries at once. And it deals free entries out to CPUs
 * in batches of 128, so on a large host it evicts while it is nearly empty.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct fifo_map {
	int fd;		      /* borrowed */
	ARRAY(uint64_t) keys; /* the oldest first */
};

void fifo_map_clear(struct fifo_map *map);

/* These return a negative errno on failure. To add a key that is there is -EEXIST. */
int fifo_map_add(struct fifo_map *map, uint64_t key, const void *value);
int fifo_map_set(struct fifo_map *map, uint64_t key, const void *value);
