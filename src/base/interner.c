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
#define BATCH 64 /* look-ups whose waits for memory overlap */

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

static bool is_equal(const struct stored_key *stored, const void *key, size_t size)
{
	return stored->size == size && (!size || memcmp(stored->bytes, key, size) == 0);
}

/* The key's slot, or the free one where it belongs. */
static struct key_slot *probe(const struct interner *interner, uint32_t hash, const void *key,
			      size_t size)
{
	for (size_t i = hash;; i++) {
		struct key_slot *slot = &interner->slots[i & (interner->slot_count - 1)];

		if (!slot->key || (slot->hash == hash && is_equal(slot->key, key, size)))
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

static const struct stored_key *store(struct interner *interner, const void *key, size_t size)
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
	array_push(&interner->by_id, stored);
	interner->bytes += sizeof(stored);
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
		*slot = (struct key_slot){.hash = hash, .id = interner_count(interner)};
		slot->key = store(interner, key, size);
	}
	return slot->id;
}

uint32_t interner_append(struct interner *interner, const void *key, size_t size)
{
	store(interner, key, size);
	return interner_count(interner) - 1;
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

/* One of a batch. */
struct search {
	size_t start, size; /* of its key, among the batch's */
	uint32_t hash;
	const struct key_slot *slot; /* the first that has the hash, or is free */
};

static void prefetch_slot(const struct interner *interner, struct search *search, const void *key)
{
	search->hash = XXH3_64bits(key, search->size);
	search->slot = &interner->slots[search->hash & (interner->slot_count - 1)];
	__builtin_prefetch(search->slot);
	__builtin_prefetch(search->slot + 2);
}

static void prefetch_key(const struct interner *interner, struct search *search)
{
	const struct key_slot *slot = search->slot;

	for (size_t i = search->hash; slot->hash != search->hash && slot->key;)
		slot = &interner->slots[++i & (interner->slot_count - 1)];
	search->slot = slot;
	if (!slot->key)
		return;
	__builtin_prefetch(slot->key);
	__builtin_prefetch(slot->key->bytes + search->size / 2);
	__builtin_prefetch(slot->key->bytes + search->size);
}

static uint32_t conclude(const struct interner *interner, const struct search *search,
			 const void *key)
{
	const struct key_slot *slot = search->slot;

	if (slot->key && !is_equal(slot->key, key, search->size))
		slot = probe(interner, search->hash, key, search->size);
	return slot->key ? slot->id + 1 : 0;
}

void interner_find_all(const struct interner *interner, const struct interner *from,
		       void (*translate)(const void *context, void *key, size_t size),
		       const void *context, uint32_t *found)
{
	autoarray ARRAY(uint64_t) keys = {};
	struct search searches[BATCH];

	if (!interner->slots) {
		memset(found, 0, from->by_id.count * sizeof(*found));
		return;
	}
	for (size_t first = 0; first < from->by_id.count; first += BATCH) {
		size_t count = MIN(from->by_id.count - first, BATCH);

		keys.count = 0;
		for (size_t i = 0; i < count; i++) {
			const struct stored_key *key = from->by_id.items[first + i];
			size_t words = howmany(key->size, sizeof(uint64_t));

			searches[i] = (struct search){.start = keys.count, .size = key->size};
			memcpy(array_reserve(&keys, words) + keys.count, key->bytes, key->size);
			keys.count += words;
		}
		for (size_t i = 0; translate && i < count; i++)
			translate(context, keys.items + searches[i].start, searches[i].size);
		for (size_t i = 0; i < count; i++)
			prefetch_slot(interner, &searches[i], keys.items + searches[i].start);
		for (size_t i = 0; i < count; i++)
			prefetch_key(interner, &searches[i]);
		for (size_t i = 0; i < count; i++)
			found[first + i] =
				conclude(interner, &searches[i], keys.items + searches[i].start);
	}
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
