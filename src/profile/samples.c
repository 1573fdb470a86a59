#include "profile/samples.h"

#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FEWEST_SLOTS 16

struct sample_slot {
	uint32_t hash;
	uint32_t number; /* the index plus 1, or 0 if it is free */
};

void samples_clear(struct samples *samples)
{
	array_free(&samples->list);
	free(samples->slots);
	*samples = (struct samples){};
}

static inline uint32_t hash_of(const struct sample *sample)
{
	uint64_t key = (uint64_t)sample->stack << 32 | sample->labels;

	return XXH3_64bits_withSeed(&key, sizeof(key), sample->slice);
}

/* From position `*i` on, the next slot that has the hash or is free. */
static struct sample_slot *next_slot(const struct samples *samples, uint32_t hash, size_t *i)
{
	for (;;) {
		struct sample_slot *slot = &samples->slots[(*i)++ & (samples->slot_count - 1)];

		if (!slot->number || slot->hash == hash)
			return slot;
	}
}

static void grow(struct samples *samples)
{
	size_t count = MAX(2 * samples->slot_count, FEWEST_SLOTS);
	struct sample_slot *slots = xcalloc(count, sizeof(*slots));

	for (size_t old = 0; old < samples->slot_count; old++) {
		size_t i = samples->slots[old].hash;

		if (!samples->slots[old].number)
			continue;
		while (slots[i & (count - 1)].number)
			i++;
		slots[i & (count - 1)] = samples->slots[old];
	}
	free(TAKE(samples->slots, slots));
	samples->slot_count = count;
}

uint32_t samples_add(struct samples *samples, const struct sample *sample)
{
	uint32_t hash = hash_of(sample);
	struct sample_slot *slot;

	if (samples->list.count >= samples->slot_count / 3 * 2)
		grow(samples);
	for (size_t i = hash; (slot = next_slot(samples, hash, &i))->number;) {
		struct sample *there = &samples->list.items[slot->number - 1];

		if (there->labels == sample->labels && there->stack == sample->stack &&
		    there->slice == sample->slice) {
			there->count += sample->count;
			there->weight += sample->weight;
			there->base += sample->base;
			return slot->number - 1;
		}
	}
	array_push(&samples->list, *sample);
	*slot = (struct sample_slot){hash, samples->list.count};
	return slot->number - 1;
}

void samples_prefetch(const struct samples *samples, const struct sample *items, size_t count)
{
	if (!samples->slots)
		return;
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&samples->slots[hash_of(&items[i]) & (samples->slot_count - 1)]);
	for (size_t i = 0; i < count; i++) {
		uint32_t hash = hash_of(&items[i]);
		uint32_t number = next_slot(samples, hash, &(size_t){hash})->number;

		if (number) {
			__builtin_prefetch(&samples->list.items[number - 1]);
			__builtin_prefetch(&samples->list.items[number - 1].slice);
		}
	}
}

size_t samples_memory(const struct samples *samples)
{
	return samples->list.capacity * sizeof(struct sample) +
	       samples->slot_count * sizeof(struct sample_slot);
}
