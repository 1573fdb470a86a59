#include "output/changes.h"

#include <string.h>
#include <sys/param.h>

#include "output/noise.h"

/* Which functions each sample counts for. Those of one sample lie side by side. */
struct charges {
	bool by_total;
	ARRAY(uint32_t) functions;
	struct {
		size_t first, end;
	} * of_sample;
};

static void note_charge(void *context, uint32_t sample, uint32_t function, bool is_self)
{
	struct charges *charges = context;

	if (!is_self && !charges->by_total)
		return;
	if (!charges->of_sample[sample].end)
		charges->of_sample[sample].first = charges->functions.count;
	array_push(&charges->functions, function);
	charges->of_sample[sample].end = charges->functions.count;
}

/* A new array, by function. */
static double *variances_of(const struct profile *profile, const struct charges *charges,
			    size_t function_count)
{
	autoarray succession_list successions = successions_of(profile);
	autofree const struct succession **seen = xcalloc(function_count, sizeof(void *));
	double *variances = xcalloc(function_count, sizeof(*variances));
	const uint32_t *functions = charges->functions.items;

	array_each(succession, &successions) {
		uint32_t before = succession->before, sample = succession->sample;

		if (before != NO_SAMPLE)
			for (size_t i = charges->of_sample[before].first;
			     i < charges->of_sample[before].end; i++)
				seen[functions[i]] = succession;
		for (size_t i = charges->of_sample[sample].first;
		     i < charges->of_sample[sample].end; i++)
			if (TAKE(seen[functions[i]], succession) != succession)
				variances[functions[i]] += succession->variance;
	}
	return variances;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

enum trend trend_of(const struct profile *comparison, uint64_t before, uint64_t now, uint64_t noise)
{
	const struct profile_info *info = profile_info(comparison);

	/* What scaling leaves of no change, or what would be shown as none. */
	if (distance(before, now) <= MAX(info->period, measure_resolution(&info->measure)) / 2)
		return TREND_NONE;
	if (distance(before, now) <= noise)
		return TREND_NOISE;
	return now > before ? TREND_GREW : TREND_SHRANK;
}

/* Of a caller and a callee that have grown alike, the callee is nearer to the cause. */
static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return COMPARE(a->trend, b->trend) ?:
		COMPARE(distance(b->before, b->now), distance(a->before, a->now)) ?:
		COMPARE(a->row->total, b->row->total) ?: strcmp(a->row->function, b->row->function);
}

struct changes changes_of(const struct profile *comparison, struct ranking_query query)
{
	struct charges charges = {.by_total = query.by_total};
	autofree double *variances = NULL;
	struct changes changes = {};

	charges.of_sample = xcalloc(profile_sample_count(comparison), sizeof(*charges.of_sample));
	query.on_charge = note_charge;
	query.context = &charges;
	ranking_fill(&changes.ranking, comparison, &query);
	variances = variances_of(comparison, &charges, interner_count(&changes.ranking.functions));
	array_free(&charges.functions);
	free(charges.of_sample);

	array_each(row, &changes.ranking.rows) {
		struct change change = {
			.row = row,
			.before = query.by_total ? row->base_total : row->base_self,
			.now = query.by_total ? row->total : row->self,
			.noise = noise_of(comparison, variances[row->id], ROW_SIGMAS),
		};

		change.trend = trend_of(comparison, change.before, change.now, change.noise);
		array_push(&changes.items, change);
	}
	array_sort(&changes.items, compare_changes);
	return changes;
}

void changes_clear(struct changes *changes)
{
	ranking_clear(&changes->ranking);
	array_free(&changes->items);
}
