/*
 * The tables of a profile. They number keys as an interner does, but a join looks up tens of
 * millions, and there following uthash's chains took half of the time. These are open-addressed,
 * and their keys lie side by side.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* A zeroed one is empty. */
struct key_table {
	struct key_slot *slots;
	size_t slot_count; /* a power of two */
	ARRAY(struct stored_key *) by_id;
	ARRAY(char *) blocks;
	char *spare; /* the unused end of the last block */
	size_t spare_size;
	size_t bytes; /* memory in use, about */
};

/* Each does what its namesake in base/interner.h does. */
void key_table_clear(struct key_table *table);
uint32_t key_table_add(struct key_table *table, const void *key, size_t size);
bool key_table_find(const struct key_table *table, const void *key, size_t size, uint32_t *id);
const void *key_table_get(const struct key_table *table, uint32_t id, size_t *size);
uint32_t key_table_count(const struct key_table *table);
