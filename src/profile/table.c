#include "profile/table.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/units.h"

#define FEWEST_SLOTS 64
#define SMALLEST_BLOCK KIB(4)
#define LARGEST_BLOCK KIB(64)

struct stored_key {
	size_t size;
	char bytes[];
};

/* With the hash here, a probe that fails reads no key. */
struct key_slot {
	uint32_t hash, id;
	const struct stored_key *key;
};

void key_table_clear(struct key_table *table)
{
	array_each(block, &table->blocks)
		free(*block);
	array_free(&table->blocks);
	array_free(&table->by_id);
	free(table->slots);
	*table = (struct key_table){};
}

/* The key's slot, or the free one where it belongs. */
static struct key_slot *probe(const struct key_table *table, uint32_t hash, const void *key,
			      size_t size)
{
	for (size_t i = hash;; i++) {
		struct key_slot *slot = &table->slots[i & (table->slot_count - 1)];

		if (!slot->key || (slot->hash == hash && slot->key->size == size &&
				   (!size || memcmp(slot->key->bytes, key, size) == 0)))
			return slot;
	}
}

static void grow(struct key_table *table)
{
	size_t count = MAX(2 * table->slot_count, FEWEST_SLOTS);
	struct key_slot *slots = xcalloc(count, sizeof(*slots));

	for (size_t old = 0; old < table->slot_count; old++) {
		size_t i = table->slots[old].hash;

		if (!table->slots[old].key)
			continue;
		while (slots[i & (count - 1)].key)
			i++;
		slots[i & (count - 1)] = table->slots[old];
	}
	table->bytes += (count - table->slot_count) * sizeof(*slots);
	free(TAKE(table->slots, slots));
	table->slot_count = count;
}

static struct stored_key *store(struct key_table *table, const void *key, size_t size)
{
	size_t needed = roundup(sizeof(struct stored_key) + size + 1, sizeof(uint64_t));
	struct stored_key *stored;

	if (needed > table->spare_size) {
		table->spare_size =
			MAX(needed, MIN(MAX(table->bytes, SMALLEST_BLOCK), LARGEST_BLOCK));
		table->spare = xmalloc(table->spare_size);
		table->bytes += table->spare_size;
		array_push(&table->blocks, table->spare);
	}
	stored = (struct stored_key *)table->spare;
	table->spare += needed;
	table->spare_size -= needed;

	stored->size = size;
	if (size)
		memcpy(stored->bytes, key, size);
	stored->bytes[size] = '\0';
	return stored;
}

uint32_t key_table_add(struct key_table *table, const void *key, size_t size)
{
	uint32_t hash = XXH3_64bits(key, size);
	struct key_slot *slot;

	if (table->by_id.count >= table->slot_count / 3 * 2)
		grow(table);
	slot = probe(table, hash, key, size);
	if (!slot->key) {
		struct stored_key *stored = store(table, key, size);

		*slot = (struct key_slot){hash, key_table_count(table), stored};
		array_push(&table->by_id, stored);
		table->bytes += sizeof(stored);
	}
	return slot->id;
}

bool key_table_find(const struct key_table *table, const void *key, size_t size, uint32_t *id)
{
	const struct key_slot *slot =
		table->slots ? probe(table, XXH3_64bits(key, size), key, size) : NULL;

	if (!slot || !slot->key)
		return false;
	*id = slot->id;
	return true;
}

const void *key_table_get(const struct key_table *table, uint32_t id, size_t *size)
{
	assert(id < table->by_id.count);
	if (size)
		*size = table->by_id.items[id]->size;
	return table->by_id.items[id]->bytes;
}

uint32_t key_table_count(const struct key_table *table)
{
	return (uint32_t)table->by_id.count;
}
