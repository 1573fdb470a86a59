/* Numbers distinct byte strings 0, 1, 2... in the order they are first seen. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* A zeroed one is empty. */
struct interner {
	struct interned *table;
	ARRAY(struct interned *) by_id;
	size_t bytes; /* memory in use, about */
};

void interner_clear(struct interner *interner);

/* The key's number. Structs used as keys must have no padding. */
uint32_t interner_add(struct interner *interner, const void *key, size_t size);

bool interner_find(const struct interner *interner, const void *key, size_t size, uint32_t *id);

/* The key with this number: 8-aligned, followed by a NUL, and never moved. `size` may be NULL. */
const void *interner_get(const struct interner *interner, uint32_t id, size_t *size);

uint32_t interner_count(const struct interner *interner);
