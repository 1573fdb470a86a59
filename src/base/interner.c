#include "base/interner.h"

#include <assert.h>

#include "base/hash.h"

struct interned {
	UT_hash_handle hh;
	uint32_t id;
	_Alignas(8) char key[];
};

void interner_clear(struct interner *interner)
{
	HASH_DESTROY(interner->table, free);
	array_free(&interner->by_id);
	interner->bytes = 0;
}

bool interner_find(const struct interner *interner, const void *key, size_t size, uint32_t *id)
{
	struct interned *entry;

	HASH_FIND(hh, interner->table, size ? key : "", size, entry);
	if (entry)
		*id = entry->id;
	return entry;
}

uint32_t interner_add(struct interner *interner, const void *key, size_t size)
{
	struct interned *entry;
	uint32_t id;

	if (interner_find(interner, key, size, &id))
		return id;

	entry = xcalloc(1, sizeof(*entry) + size + 1);
	entry->id = interner_count(interner);
	if (size)
		memcpy(entry->key, key, size);
	HASH_ADD_KEYPTR(hh, interner->table, entry->key, size, entry);
	array_push(&interner->by_id, entry);
	interner->bytes += sizeof(*entry) + size + 4 * sizeof(void *);
	return entry->id;
}

const void *interner_get(const struct interner *interner, uint32_t id, size_t *size)
{
	assert(id < interner->by_id.count);
	if (size)
		*size = interner->by_id.items[id]->hh.keylen;
	return interner->by_id.items[id]->key;
}

uint32_t interner_count(const struct interner *interner)
{
	return (uint32_t)interner->by_id.count;
}
