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

bool interner_find(const struct interner *interner, const void *key, size_t size, uint32_t *id);

/* The key with this number: 8-aligned, followed by a NUL, and never moved. `size` may be NULL. */
const void *interner_get(const struct interner *interner, uint32_t id, size_t *size);

uint32_t interner_count(const struct interner *interner);
