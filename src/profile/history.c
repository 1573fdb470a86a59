#include "profile/history.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"

/* In seconds. Each divides the next, so a slice is never split, and all are round on a clock. */
static uint64_t step_after(unsigned widenings)
{
	static const uint64_t steps[] = {1,   2,    10,	  30,	60,    120,
					 600, 1800, 3600, 7200, 21600, 43200};
	const unsigned last = ARRAY_SIZE(steps) - 1;

	return widenings <= last ? steps[widenings] : steps[last] << (widenings - last);
}

size_t history_find(const struct history *history, uint32_t number)
{
	return number ? array_count_up_to(&history->slices, number - 1) : 0;
}

static void add_slice(struct history *history, const struct slice *slice)
{
	size_t place = history_find(history, slice->number);
	struct slice *there;

	array_reserve(&history->slices, 1);
	there = history->slices.items + place;
	if (place < history->slices.count && there->number == slice->number) {
		there->start_ns = MIN(there->start_ns, slice->start_ns);
		there->end_ns = MAX(there->end_ns, slice->end_ns);
		there->covered_ns += slice->covered_ns;
	} else {
		memmove(there + 1, there, (history->slices.count++ - place) * sizeof(*there));
		*there = *slice;
	}
}

uint32_t history_add(struct history *history, uint64_t start_ns, uint64_t duration_ns)
{
	uint64_t second = MIN((start_ns + duration_ns / 2) / NS_PER_S, UINT32_MAX);
	struct slice slice = {
		.number = second / step_after(history->widenings),
		.start_ns = start_ns,
		.end_ns = start_ns + duration_ns,
		.covered_ns = duration_ns,
	};

	add_slice(history, &slice);
	return slice.number;
}

uint64_t history_shrink(struct history *history, size_t most)
{
	uint64_t first_step = step_after(history->widenings);

	while (history->slices.count > MAX(most, 1)) {
		cleanup(history_clear) struct history old = *history;

		*history = (struct history){.widenings = old.widenings + 1};
		array_each(slice, &old.slices) {
			slice->number /= step_after(history->widenings) / step_after(old.widenings);
			add_slice(history, slice);
		}
	}
	return step_after(history->widenings) / first_step;
}

void history_clear(struct history *history)
{
	array_free(&history->slices);
}
