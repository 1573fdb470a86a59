#include "output/noise.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/interner.h"

#define TOTAL_SIGMAS 2.58

/* The longest gap within a stretch, in halves of a period. Looks at waiting threads are uneven. */
#define CPU_GAP_HALVES 1
#define WALL_GAP_HALVES 8

/* A wait is timed by looks at random moments, and by clocks that settle its length only later. */
#define WALL_VARIANCE 2

/* One side of the comparison, and its track at hand. */
struct follower {
	const struct profile *profile;
	struct interner *pairs; /* (before, sample), numbered like the list */
	succession_list *list;
	uint64_t period;
	double weight; /* of one period, as the side is scaled */

	uint32_t before;
	uint64_t time;
};

static void add(struct follower *follower, uint32_t before, uint32_t sample, double variance)
{
	uint32_t pair[] = {before, sample},
		 index = interner_add(follower->pairs, pair, sizeof(pair));

	if (index == follower->list->count)
		array_push(follower->list, (struct succession){before, sample, .variance = 0});
	follower->list->items[index].variance += variance;
}

static void follow_moment(void *context, struct moment moment)
{
	struct follower *follower = context;
	uint32_t sample = profile_descendant_index(follower->profile, moment.sample);
	bool is_wall = measure_is(&profile_info(follower->profile)->measure, "wall");
	uint64_t gap = follower->period / 2 *
		       (is_wall && !moment.follows_break ? WALL_GAP_HALVES : CPU_GAP_HALVES);
	double periods_squared = is_wall ? WALL_VARIANCE : (double)moment.count * moment.count;

	if (moment_start(moment, follower->period) > follower->time + gap)
		follower->before = NO_SAMPLE;
	if (sample != NO_SAMPLE && sample != follower->before)
		add(follower, follower->before, sample,
		    periods_squared * follower->weight * follower->weight);
	follower->before = sample;
	follower->time = moment.time;
}

/* False if it has no times that can be used. */
static bool follow_tracks(struct follower *follower, uint32_t first, uint32_t end)
{
	for (uint32_t track = first; track < end; track++) {
		follower->before = NO_SAMPLE;
		if (timeline_read(profile_timeline(follower->profile), track, follow_moment,
				  follower) < 0)
			return false;
	}
	return first < end;
}

/*
 * The pages that a process has kept are the same on both sides, so only its growth is sampled
 * anew. Memory of its own is in long stretches, which are exact but for their ends.
 */
static double variance_of_level(const struct profile *comparison, const struct sample *sample)
{
	const char *kind = profile_label_text(comparison, sample->labels, LABEL_MEMORY);
	double period = (double)profile_info(comparison)->period;
	double change = fabs((double)sample->weight - (double)sample->base);

	return period * (strcmp(kind, MEMORY_OWN) == 0 ? fmin(change, period) : change);
}

succession_list successions_of(const struct profile *comparison)
{
	const struct profile_info *info = profile_info(comparison);
	cleanup(interner_clear) struct interner pairs = {};
	succession_list list = {};
	struct follower now = {comparison, &pairs, &list, info->period,
			       .weight = (double)info->period};
	struct follower base = {comparison, &pairs, &list, info->base.period,
				.weight = (double)info->base.period * info->base.factor};
	uint32_t tracks = timeline_track_count(profile_timeline(comparison));
	uint32_t first_of_base = tracks ? info->base.first_track : 0;
	bool now_is_timed = follow_tracks(&now, 0, first_of_base);
	bool base_is_timed = follow_tracks(&base, first_of_base, tracks);

	for (uint32_t i = 0; i < profile_sample_count(comparison); i++) {
		const struct sample *sample = profile_sample(comparison, i);

		if (measure_is_level(&info->measure)) {
			add(&now, NO_SAMPLE, i, variance_of_level(comparison, sample));
			continue;
		}
		if (!now_is_timed)
			add(&now, NO_SAMPLE, i, (double)sample->weight * now.weight);
		if (!base_is_timed)
			add(&base, NO_SAMPLE, i, (double)sample->base * base.weight);
	}
	return list;
}

/* Each side may have missed a stretch altogether. */
uint64_t noise_of(const struct profile *comparison, double variance, double sigmas)
{
	const struct profile_info *info = profile_info(comparison);
	double now = (double)info->period, base = (double)info->base.period * info->base.factor;

	return (uint64_t)fmin(sigmas * sqrt(variance + now * now + base * base), 0x1p62);
}

/* The kernel's own figure, unless the samples of some processes have come to more than that. */
static uint64_t noise_of_whole_level(const struct profile *comparison)
{
	uint64_t total = profile_total_weight(comparison);
	uint64_t accounted = profile_info(comparison)->accounted_bytes ?: total;

	return noise_of(comparison, 0, TOTAL_SIGMAS) + total - MIN(accounted, total);
}

uint64_t noise_of_total(const struct profile *comparison)
{
	const struct profile_info *info = profile_info(comparison);
	autoarray succession_list successions = {};
	double variance = 0;

	if (measure_is_level(&info->measure) && !info->whole)
		return noise_of_whole_level(comparison);
	successions = successions_of(comparison);
	array_each(succession, &successions)
		variance += succession->before == NO_SAMPLE ? succession->variance : 0;
	return noise_of(comparison, variance, TOTAL_SIGMAS);
}
