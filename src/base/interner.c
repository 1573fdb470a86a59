#include "base/interner.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/units.h"

#define FEWEST_SLOTS 16
#define SMALLEST_BLOCK ((size_t)512) /* each mapped file has several interners */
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

void interner_clear(struct interner *interner)
{
	array_free_deep(&interner->blocks);
	array_free(&interner->by_id);
	free(interner->slots);
	*interner = (struct interner){};
}

/* The key's slot, or the free one where it belongs. */
static struct key_slot *probe(const struct interner *interner, uint32_t hash, const void *key,
			      size_t size)
{
	for (size_t i = hash;; i++) {
		struct key_slot *slot = &interner->slots[i & (interner->slot_count - 1)];

		if (!slot->key || (slot->hash == hash && slot->key->size == size &&
				   (!size || memcmp(slot->key->bytes, key, size) == 0)))
			return slot;
	}
}

static void grow(struct interner *interner)
{
	size_t count = MAX(2 * interner->slot_count, FEWEST_SLOTS);
	struct key_slot *slots = xcalloc(count, sizeof(*slots));

	for (size_t old = 0; old < interner->slot_count; old++) {
		size_t i = interner->slots[old].hash;

		if (!interner->slots[old].key)
			continue;
		while (slots[i & (count - 1)].key)
			i++;
		slots[i & (count - 1)] = interner->slots[old];
	}
	interner->bytes += (count - interner->slot_count) * sizeof(*slots);
	free(TAKE(interner->slots, slots));
	interner->slot_count = count;
}

static struct stored_key *store(struct interner *interner, const void *key, size_t size)
{
	size_t needed = roundup(sizeof(struct stored_key) + size + 1, sizeof(uint64_t));
	struct stored_key *stored;

	if (needed > interner->spare_size) {
		interner->spare_size =
			MAX(needed, MIN(MAX(interner->bytes, SMALLEST_BLOCK), LARGEST_BLOCK));
		interner->spare = xmalloc(interner->spare_size);
		interner->bytes += interner->spare_size;
		array_push(&interner->blocks, interner->spare);
	}
	stored = (struct stored_key *)interner->spare;
	interner->spare += needed;
	interner->spare_size -= needed;

	stored->size = size;
	if (size)
		memcpy(stored->bytes, key, size);
	stored->bytes[size] = '\0';
	return stored;
}

uint32_t interner_add(struct interner *interner, const void *key, size_t size)
{
	uint32_t hash = XXH3_64bits(key, size);
	struct key_slot *slot;

	if (interner->by_id.count >= interner->slot_count / 3 * 2)
		grow(interner);
	slot = probe(interner, hash, key, size);
	if (!slot->key) {
		struct stored_key *stored = store(interner, key, size);

		*slot = (struct key_slot){hash, interner_count(interner), stored};
		array_push(&interner->by_id, stored);
		interner->bytes += sizeof(stored);
	}
	return slot->id;
}

bool interner_find(const struct interner *interner, const void *key, size_t size, uint32_t *id)
{
	const struct key_slot *slot =
		interner->slots ? probe(interner, XXH3_64bits(key, size), key, size) : NULL;

	if (!slot || !slot->key)
		return false;
	*id = slot->id;
	return true;
}

const void *interner_get(const struct interner *interner, uint32_t id, size_t *size)
{
	assert(id < interner->by_id.count);
	if (size)
		*size = interner->by_id.items[id]->size;
	return interner->by_id.items[id]->bytes;
}

uint32_t interner_count(const struct interner *interner)
{
	return (uint32_t)interner->by_id.count;
}
