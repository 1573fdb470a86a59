/*
 * Numbers distinct byte strings 0, 1, 2... in the order they are first seen. It is open-addressed,
 * with its keys side by side: following uthash's chains took half the time of joining profiles.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* A zeroed one is empty. */
struct interner {
	struct key_slot *slots;
	size_t slot_count; /* a power of two */
	ARRAY(struct stored_key *) by_id;
	ARRAY(char *) blocks;
	char *spare; /* the unused end of the last block */
	size_t spare_size;
	size_t bytes; /* memory in use, about */
};

void interner_clear(struct interner *interner);

/* The key's number. Structs used as keys must have no padding. */
uint32_t interner_add(struct interner *interner, const void *key, size_t size);

/* Gives the key a new number, without looking for it or filing it. Don't mix with look-ups. */
uint32_t interner_append(struct interner *interner, const void *key, size_t size);

bool interner_find(const struct interner *interner, const void *key, size_t size, uint32_t *id);

/*
 * Looks for each key of `from`, and sets its entry of `found` to its number in `interner` plus 1,
 * or to 0. `translate`, if set, first changes a copy of the key. In a table that outgrows the
 * processor's cache this is several times as fast as one look-up after another.
 */
void interner_find_all(const struct interner *interner, const struct interner *from,
		       void (*translate)(const void *context, void *key, size_t size),
		       const void *context, uint32_t *found);

/* The key with this number: 8-aligned, followed by a NUL, and never moved. `size` may be NULL. */
const void *interner_get(const struct interner *interner, uint32_t id, size_t *size);

uint32_t interner_count(const struct interner *interner);
