#include "profile/joined_times.h"

#include <inttypes.h>
#include <string.h>

#include "base/interner.h"

/* One profile's tracks on their way into the sum. */
struct transfer {
	struct timeline *to;
	const struct profile *from;
	uint32_t series, first_place;
	uint64_t left_out;

	/* Tasks may share a name. Then the first goes on as the first, and so on. */
	struct interner names;
	ARRAY(uint32_t) uses;

	uint32_t track; /* of `to`, at hand */
};

static uint32_t track_named_like(struct transfer *transfer, labels_id labels)
{
	const struct profile *from = transfer->from;
	autofree char *name = xasprintf(
		"%" PRId64 ";%" PRId64 ";%s;%s", profile_label_number(from, labels, LABEL_PID),
		profile_label_number(from, labels, LABEL_TID),
		profile_label_text(from, labels, LABEL_TASK), profile_info(from)->host);
	uint32_t id = interner_add(&transfer->names, name, strlen(name));
	autofree char *key = NULL;

	if (id == transfer->uses.count)
		array_push(&transfer->uses, 0);
	key = xasprintf("%u;%u;%s", transfer->series, transfer->uses.items[id]++, name);
	return timeline_track(transfer->to, key, strlen(key));
}

static void copy_moment(void *context, struct moment moment)
{
	struct transfer *transfer = context;

	if (!profile_descendant(transfer->from, moment.sample))
		return;
	moment.sample =
		transfer->first_place + profile_descendant_index(transfer->from, moment.sample);
	if (!timeline_append(transfer->to, transfer->track, moment))
		transfer->left_out += moment.count;
}

static int copy_track(struct transfer *transfer, uint32_t track)
{
	const struct timeline *timeline = profile_timeline(transfer->from);
	uint32_t unused = timeline_track_count(transfer->to);
	labels_id labels;

	if (!profile_track_labels(transfer->from, track, &labels))
		return 0;
	transfer->track = track_named_like(transfer, labels);

	/* Profiles that overlap, or come out of order, can't share a track. */
	if (timeline_last(transfer->to, transfer->track).time >=
	    timeline_first(timeline, track).time)
		transfer->track = timeline_track(transfer->to, &unused, sizeof(unused));
	return timeline_read(timeline, track, copy_moment, transfer);
}

uint64_t joined_times_add(struct joined_times *times, const struct profile *profile,
			  const uint32_t *new_indexes)
{
	struct transfer transfer = {
		.to = times->timeline = times->timeline ?: timeline_new(),
		.from = profile,
		.series = times->series,
		.first_place = times->places.count,
	};

	for (uint32_t i = 0; i < profile_sample_count(profile); i++)
		array_push(&times->places, new_indexes[i]);
	for (uint32_t track = 0; track < timeline_track_count(profile_timeline(profile)); track++)
		if (copy_track(&transfer, track) < 0)
			transfer.left_out++;
	interner_clear(&transfer.names);
	array_free(&transfer.uses);
	return transfer.left_out;
}

void joined_times_move(struct joined_times *times, const uint32_t *new_indexes)
{
	array_each(place, &times->places)
		if (*place != NO_SAMPLE)
			*place = new_indexes[*place];
}

void joined_times_finish(struct joined_times *times, struct profile *sum)
{
	profile_set_timeline(sum, times->timeline, times->places.items, times->places.count);
	joined_times_clear(times);
}

void joined_times_clear(struct joined_times *times)
{
	timeline_unref(TAKE_PTR(times->timeline));
	array_free(&times->places);
}
