#include "output/formats/html/slices.h"

#include <sys/param.h>

#include "base/units.h"

#define MAX_SLICES 200
#define MAX_PARTS 1500000
#define MIN_PERIODS 8 /* in a slice, or its height is mostly rounding */

/* One pass over the timeline. */
struct cutting {
	const struct profile *profile;
	struct sliced *sliced;
	uint64_t period_ns; /* 0 for events, which take no time */
	uint64_t step_ns;
	uint32_t *last_parts; /* by sample, from 1 */
};

static size_t slice_at(const struct cutting *cutting, uint64_t time)
{
	uint64_t start = cutting->sliced->slices.items[0].start_ns;

	return MIN((MAX(time, start) - start) / cutting->step_ns,
		   cutting->sliced->slices.count - 1);
}

static void add_count(struct cutting *cutting, uint32_t sample, uint32_t slice, uint64_t count)
{
	struct sliced *sliced = cutting->sliced;
	uint32_t *last = &cutting->last_parts[sample];

	if (!*last || sliced->parts.items[*last - 1].slice != slice) {
		array_push(&sliced->parts, (struct part){.sample = sample, .slice = slice});
		*last = sliced->parts.count;
	}
	sliced->parts.items[*last - 1].count += count;
}

/* A long wait is one moment. Each of its periods goes to the slice that has its middle. */
static void add_moment(void *context, struct moment moment)
{
	struct cutting *cutting = context;
	uint32_t sample = profile_descendant_index(cutting->profile, moment.sample);
	uint64_t period = cutting->period_ns, time = moment.time - MIN(period / 2, moment.time);

	if (sample == NO_SAMPLE || cutting->sliced->parts.count > MAX_PARTS)
		return;
	for (uint64_t left = moment.count, count; left > 0; left -= count) {
		size_t slice = slice_at(cutting, time);
		uint64_t since = time - cutting->sliced->slices.items[slice].start_ns;

		count = slice && period ? MIN(since / period + 1, left) : left;
		add_count(cutting, sample, slice, count);
		time = period && count <= time / period ? time - count * period : 0;
	}
}

/* The last takes the rest, since a sliver would have any height. */
static void lay_slices(struct sliced *sliced, const struct profile_info *info, uint64_t step_ns)
{
	uint64_t count = (info->duration_ns + step_ns / 2) / step_ns;

	for (uint64_t i = 0; count > 1 && i < count; i++) {
		uint64_t start = i * step_ns;
		uint64_t end = i + 1 < count ? start + step_ns : info->duration_ns;

		array_push(&sliced->slices, (struct slice){i, info->start_ns + start,
							   info->start_ns + end, end - start});
	}
}

/* The least of 10 ms, 20 ms, 50 ms, 100 ms and so on that is no shorter. */
static uint64_t round_step(uint64_t least_ns)
{
	uint64_t decade = 10 * NS_PER_MS;

	while (5 * decade < least_ns && decade < UINT64_MAX / 100)
		decade *= 10;
	return least_ns <= decade ? decade : least_ns <= 2 * decade ? 2 * decade : 5 * decade;
}

static int cut_timeline(const struct profile *profile, struct sliced *sliced)
{
	const struct profile_info *info = profile_info(profile);
	const struct timeline *timeline = profile_timeline(profile);
	struct cutting cutting = {profile, sliced,
				  .period_ns = measure_is_time(&info->measure) ? info->period : 0};
	uint64_t least_ns = MAX(info->duration_ns / MAX_SLICES,
				MIN_PERIODS * MIN(cutting.period_ns, info->duration_ns / 32));
	int r = 0;

	do {
		autofree uint32_t *last_parts =
			xcalloc(profile_sample_count(profile), sizeof(*last_parts));

		cutting.last_parts = last_parts;
		cutting.step_ns = round_step(least_ns);
		least_ns = 2 * cutting.step_ns;
		sliced_clear(sliced);
		lay_slices(sliced, info, cutting.step_ns);
		for (uint32_t track = 0;
		     r == 0 && sliced->slices.count && track < timeline_track_count(timeline);
		     track++)
			r = timeline_read(timeline, track, add_moment, &cutting);
	} while (r == 0 && sliced->parts.count > MAX_PARTS);
	sliced->is_timed = sliced->slices.count > 0;
	return r;
}

/* Gives each part its share of its sample's weight, and adds a part for what has no time. */
static void complete_parts(const struct profile *profile, const struct history *history,
			   struct sliced *sliced)
{
	uint32_t count = profile_sample_count(profile);
	autofree struct part *rests = xcalloc(count, sizeof(*rests));

	for (uint32_t i = 0; i < count; i++) {
		const struct sample *sample = profile_sample(profile, i);
		uint32_t slice = history ? history_find(history, sample->slice) : NO_SLICE;

		rests[i] = (struct part){i, slice, sample->count, sample->weight};
	}
	array_each(part, &sliced->parts) {
		struct part *rest = &rests[part->sample];

		part->count = MIN(part->count, rest->count);
		part->weight = part->count == rest->count
				       ? rest->weight
				       : part->count * (rest->weight / rest->count);
		rest->count -= part->count;
		rest->weight -= part->weight;
	}
	for (uint32_t i = 0; i < count; i++)
		if (rests[i].count || rests[i].weight || profile_sample(profile, i)->base)
			array_push(&sliced->parts, rests[i]);
}

int sliced_make(const struct profile *profile, const struct history *history, struct sliced *ret)
{
	cleanup(sliced_clear) struct sliced sliced = {};
	int r = 0;

	if (history && history->slices.count > 1) {
		array_each(slice, &history->slices)
			array_push(&sliced.slices, *slice);
	} else {
		history = NULL;
		if (timeline_track_count(profile_timeline(profile)) && !profile_is_diff(profile))
			r = cut_timeline(profile, &sliced);
	}
	if (r < 0)
		return r;
	complete_parts(profile, history, &sliced);
	*ret = TAKE(sliced, (struct sliced){});
	return 0;
}

void sliced_clear(struct sliced *sliced)
{
	array_free(&sliced->slices);
	array_free(&sliced->parts);
}
