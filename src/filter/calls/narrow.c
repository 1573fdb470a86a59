#include "filter/calls/narrow.h"

#include <errno.h>

#include "profile/rewrite.h"

struct narrowing {
	const struct profile *from;
	const struct call_span *spans;
	struct call_span *moved; /* numbered alike */
	uint64_t *counts;	 /* by sample */
	struct timeline *timeline;
	bool is_full;

	/* Where the last moment was taken from and has gone, and how many its new track has. */
	uint32_t old_track, track;
	uint64_t old_place, length;
};

/* Calls can lie within each other, and then a moment is met once for each. */
static void keep_moment(void *context, size_t span, uint64_t place, struct moment moment)
{
	struct narrowing *narrowing = context;
	const struct call_span *old = &narrowing->spans[span];

	if (TAKE(narrowing->old_track, old->track) != old->track) {
		narrowing->track =
			timeline_track(narrowing->timeline, &old->track, sizeof(old->track));
		narrowing->length = 0;
	}
	if (narrowing->old_place != place || !narrowing->length) {
		moment.follows_break |= TAKE(narrowing->old_place, place) + 1 != place;
		moment.sample = profile_descendant_index(narrowing->from, moment.sample);
		narrowing->counts[moment.sample] += moment.count;
		narrowing->is_full |=
			!timeline_append(narrowing->timeline, narrowing->track, moment);
		narrowing->length++;
	}
	if (place == old->first)
		narrowing->moved[span] =
			(struct call_span){old->call, narrowing->track, narrowing->length - 1,
					   narrowing->length - 1 + old->end - old->first};
}

static struct profile *narrowed(const struct narrowing *narrowing)
{
	const struct profile *from = narrowing->from;
	uint32_t count = profile_sample_count(from);
	struct profile_info info = *profile_info(from);
	autofree struct sample *samples = xcalloc(count, sizeof(*samples));
	autofree uint32_t *kept = xcalloc(count, sizeof(*kept));
	autofree uint32_t *places = xcalloc(count, sizeof(*places));
	struct rewrite rewrite = {.from = from, .only = samples, .new_indexes = kept};

	for (uint32_t i = 0; i < count; i++) {
		struct sample sample = *profile_sample(from, i);

		sample.count = narrowing->counts[i];
		sample.weight = sample.count * info.period;
		if (sample.count)
			samples[rewrite.only_count++] = sample;
	}
	info.whole = info.whole ?: profile_total_weight(from);
	info.accounted_ns = 0; /* the kernel's figure is for all samples together */
	rewrite.to = profile_new(&info);
	rewrite_run(&rewrite);

	for (uint32_t i = 0, next = 0; i < count; i++)
		places[i] = narrowing->counts[i] ? kept[next++] : NO_SAMPLE;
	profile_set_timeline(rewrite.to, narrowing->timeline, places, count);
	return rewrite.to;
}

int calls_narrow(struct calls *calls, struct profile **profile)
{
	cleanup(timeline_unrefp) struct timeline *timeline = timeline_new();
	autofree struct call_span *moved = xcalloc(calls->spans.count, sizeof(*moved));
	autofree uint64_t *counts = xcalloc(profile_sample_count(*profile), sizeof(*counts));
	struct narrowing narrowing = {*profile, calls->spans.items, moved,
				      counts,	timeline,	    .old_track = UINT32_MAX};
	int r = calls_read(calls, profile_timeline(*profile), keep_moment, &narrowing);

	if (r < 0 || narrowing.is_full)
		return r ?: -ENOSPC;
	for (size_t i = 0; i < calls->spans.count; i++)
		calls->spans.items[i] = moved[i];
	profile_free(TAKE(*profile, narrowed(&narrowing)));
	return 0;
}
