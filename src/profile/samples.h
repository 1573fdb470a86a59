/* A profile's samples, found by their labels, stack and slice. For use in this folder. */
#pragma once

#include "base/array.h"
#include "profile/profile.h"

/* A zeroed one is empty. The samples are their own keys, in half the memory of an interner's. */
struct samples {
	ARRAY(struct sample) list;
	struct sample_slot *slots;
	size_t slot_count; /* a power of two */
};

void samples_clear(struct samples *samples);

/* Adds the amounts to the sample that has the same key, or appends it. Returns its index. */
uint32_t samples_add(struct samples *samples, const struct sample *sample);

/* Fetches into the processor's cache, all at once, what adding these will read. */
void samples_prefetch(const struct samples *samples, const struct sample *items, size_t count);

size_t samples_memory(const struct samples *samples);
