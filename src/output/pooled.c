#include "output/pooled.h"

#include <inttypes.h>
#include <string.h>

#include "base/array.h"
#include "base/interner.h"
#include "output/display.h"

#define LEAST_PERIODS 4 /* of growth, or else chance decides which kind has the most */

/* Outside a comparison, all that brood has seen being touched is growth. */
static double growth_of(const struct sample *sample)
{
	return (double)sample->weight - (double)sample->base;
}

static bool is_kind(const struct profile *profile, const struct sample *sample, const char *kind)
{
	return strcmp(profile_label_text(profile, sample->labels, LABEL_MEMORY), kind) == 0;
}

static double growth_of_kind(const struct profile *profile, const char *kind)
{
	double growth = 0;

	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		if (is_kind(profile, profile_sample(profile, i), kind))
			growth += growth_of(profile_sample(profile, i));
	return growth;
}

struct grower {
	int64_t pid;
	double growth;
};

static int by_growth(const void *left, const void *right)
{
	return COMPARE(((const struct grower *)right)->growth,
		       ((const struct grower *)left)->growth);
}

/* The process whose pooled memory has grown most. There must be one. */
static int64_t find_grower(const struct profile *profile)
{
	cleanup(interner_clear) struct interner pids = {};
	autoarray ARRAY(struct grower) growers = {}; /* numbered like `pids` */

	for (uint32_t i = 0; i < profile_sample_count(profile); i++) {
		const struct sample *sample = profile_sample(profile, i);
		int64_t pid = profile_label_number(profile, sample->labels, LABEL_PID);
		uint32_t index = interner_add(&pids, &pid, sizeof(pid));

		if (index == growers.count)
			array_push(&growers, (struct grower){.pid = pid});
		if (is_kind(profile, sample, MEMORY_POOLED))
			growers.items[index].growth += growth_of(sample);
	}
	array_sort(&growers, by_growth);
	return growers.items[0].pid;
}

char *pooled_advice(const struct profile *profile)
{
	const struct profile_info *info = profile_info(profile);
	autofree char *amount = NULL;
	double pooled;

	if (!measure_is_level(&info->measure))
		return NULL;
	pooled = growth_of_kind(profile, MEMORY_POOLED);
	if (pooled <= growth_of_kind(profile, MEMORY_OWN) ||
	    pooled < LEAST_PERIODS * (double)info->period)
		return NULL;
	amount = display_weight(profile, (uint64_t)pooled);
	return xasprintf(
		"Most of the growth, %s, is pooled: small objects share those pages, so the lines may mislead. While the process runs, `sudo brood heap -p %" PRId64
		" -d 30s` shows what holds them.",
		amount, find_grower(profile));
}
