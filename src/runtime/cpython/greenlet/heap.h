/* Finding a process's greenlets, of which nothing keeps a list. */
#pragma once

#include "runtime/cpython/greenlet/greenlets.h"

#define MAX_GREENLETS 100000

/* When one ends, the next mostly takes its place. */
struct greenlet {
	uint64_t pimpl; /* first, for address_compare() */
	const struct greenlet_owner *owner;
};

typedef ARRAY(struct greenlet) greenlet_list;

/* Fills an empty list with the target's that may be suspended, and notes in `list` what it misses.
 */
void greenlets_find(struct target *target, greenlet_list *found, struct suspended_list *list);
