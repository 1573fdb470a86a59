#include "native/unwind/memo.h"

#include "base/units.h"

#define FIRST_CAPACITY 16
#define FEW_KEYS 1536  /* in 32 KiB of slots */
#define MAX_KEYS 49152 /* in 1 MiB of slots */
#define MAX_ANSWER_BYTES MIB(1)

/* Open addressing rather than uthash: this is looked up for every frame of every sample. */
struct memo_slot {
	uint64_t key;
	const void *answer; /* NULL in a free slot */
};

void memo_clear(struct memo *memo)
{
	free(memo->slots);
	interner_clear(&memo->answers);
	*memo = (struct memo){0};
}

void memo_trim(struct memo *memo)
{
	if (memo->count > FEW_KEYS)
		memo_clear(memo);
}

static struct memo_slot *slot_for(const struct memo *memo, uint64_t key)
{
	for (uint32_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;; i++) {
		struct memo_slot *slot = &memo->slots[i & (memo->capacity - 1)];

		if (!slot->answer || slot->key == key)
			return slot;
	}
}

const void *memo_find(const struct memo *memo, uint64_t key)
{
	return memo->slots ? slot_for(memo, key)->answer : NULL;
}

static void grow(struct memo *memo)
{
	autofree struct memo_slot *old = memo->slots;
	uint32_t old_capacity = memo->capacity;

	memo->capacity = old ? 2 * old_capacity : FIRST_CAPACITY;
	memo->slots = xcalloc(memo->capacity, sizeof(*memo->slots));
	for (uint32_t i = 0; old && i < old_capacity; i++)
		if (old[i].answer)
			*slot_for(memo, old[i].key) = old[i];
}

const void *memo_add(struct memo *memo, uint64_t key, const void *answer, size_t size)
{
	const void *copy;

	if (memo->count == MAX_KEYS || memo->answers.bytes > MAX_ANSWER_BYTES)
		memo_clear(memo);
	if (memo->count >= memo->capacity / 4 * 3)
		grow(memo);

	copy = interner_get(&memo->answers, interner_add(&memo->answers, answer, size), NULL);
	*slot_for(memo, key) = (struct memo_slot){key, copy};
	memo->count++;
	return copy;
}
