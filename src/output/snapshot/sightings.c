#include "output/snapshot/sightings.h"

#include <string.h>
#include <sys/param.h>

#include "base/interner.h"
#include "output/idle.h"

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid != a->pid, b->tid != b->pid)
		?: COMPARE(a->tid, b->tid) ?: COMPARE(a->is_task, b->is_task) ?: COMPARE(a->track, b->track);
}

/* Threads are seen one after another, so several may have held the GIL. The latest still does. */
static void keep_latest_holder(sighting_list *sightings)
{
	struct sighting *holder = NULL;

	array_each(sighting, sightings) {
		if (holder && holder->pid != sighting->pid)
			holder = NULL;
		if (!sighting->holds_gil)
			continue;
		if (holder && holder->time > sighting->time)
			sighting->holds_gil = false;
		else if (holder)
			TAKE(holder, sighting)->holds_gil = false;
		else
			holder = sighting;
	}
}

bool sighting_is_blocked(const struct sighting *sighting)
{
	return strcmp(sighting->state, "sleeping") == 0 || strcmp(sighting->state, "io-wait") == 0;
}

/* The earliest of the samples with which a track ends, as far as they wait in one place. */
struct last_wait {
	const struct profile *profile;
	uint64_t until;
	const struct sample *sample;
	uint64_t since;
};

static void follow_wait(void *context, struct moment moment)
{
	struct last_wait *wait = context;
	const struct sample *sample = profile_descendant(wait->profile, moment.sample);

	if (moment.time <= wait->until && TAKE(wait->sample, sample) != sample)
		wait->since = moment.time;
}

/* A thread that waits for the GIL wakes every few milliseconds, so there the samples say more. */
static uint64_t time_waited(const struct profile *profile, const struct sighting *sighting)
{
	const struct timeline *timeline = profile_timeline(profile);
	uint64_t since = timeline_status(timeline, sighting->track)->waiting_since;
	struct last_wait wait = {.profile = profile, .until = sighting->time};

	if (strcmp(sighting->state, "gil-wait") == 0) {
		timeline_read(timeline, sighting->track, follow_wait, &wait);
		since = MIN(since, wait.since);
	} else if (!sighting_is_blocked(sighting)) {
		return 0;
	}
	return since ? MAX(sighting->time, since + 1) - since : 0;
}

static struct sighting last_of_track(const struct profile *profile, uint32_t track)
{
	const struct timeline *timeline = profile_timeline(profile);
	struct moment seen = timeline_status(timeline, track)->seen;
	struct moment moment = seen.time ? seen : timeline_last(timeline, track);
	const struct sample *sample = profile_descendant(profile, moment.sample);
	labels_id labels = sample->labels;
	bool is_task = profile_label(profile, labels, LABEL_TASK);
	struct sighting sighting = {
		.sample = profile_descendant_index(profile, moment.sample),
		.track = track,
		.labels = labels,
		.pid = profile_label_number(profile, labels, LABEL_PID),
		.tid = profile_label_number(profile, labels, LABEL_TID),
		.process = profile_label_text(profile, labels, LABEL_PROCESS),
		.name = profile_label_text(profile, labels, is_task ? LABEL_TASK : LABEL_THREAD),
		.state = profile_label_text(profile, labels, LABEL_STATE),
		.stack = profile_stack(profile, sample->stack),
		.time = moment.time,
		.is_task = is_task,
		.holds_gil = moment.holds_gil,
	};

	sighting.waited_ns = time_waited(profile, &sighting);
	return sighting;
}

sighting_list sightings_of(const struct profile *profile)
{
	sighting_list sightings = {};

	for (uint32_t track = 0; track < timeline_track_count(profile_timeline(profile)); track++)
		array_push(&sightings, last_of_track(profile, track));
	array_sort(&sightings, compare_sightings);
	keep_latest_holder(&sightings);
	return sightings;
}

static bool waits_for_lock(const struct profile *profile, struct stack stack)
{
	for (size_t depth = stack.depth; depth-- > 0;) {
		const struct frame *frame = profile_frame(profile, stack.frames[depth]);

		if (profile_frame_kind(profile, stack.frames[depth]) == FRAME_PYTHON)
			break;
		if (strstr(profile_string(profile, frame->name), "futex"))
			return true;
	}
	return false;
}

crowd_list crowds_of(const struct profile *profile, const sighting_list *sightings,
		     enum merging merging)
{
	autofree bool *is_idle = idle_samples(profile);
	cleanup(interner_clear) struct interner keys = {};
	crowd_list crowds = {};

	array_each(sighting, sightings) {
		uint32_t key[] = {profile_sample(profile, sighting->sample)->stack,
				  profile_label(profile, sighting->labels, LABEL_STATE),
				  sighting->is_task,
				  sighting->holds_gil,
				  merging == MERGE_NONE ? sighting->track : 0,
				  merging == MERGE_ALL ? 0 : sighting->pid};
		uint32_t id = interner_add(&keys, key, sizeof(key));

		if (id == crowds.count)
			array_push(&crowds, (struct crowd){.is_idle = true,
							   .waits_for_lock = waits_for_lock(
								   profile, sighting->stack)});
		array_push(&crowds.items[id].members, sighting);
		crowds.items[id].is_idle &= is_idle[sighting->sample];
	}
	return crowds;
}

void crowds_clear(crowd_list *crowds)
{
	array_each(crowd, crowds)
		array_free(&crowd->members);
	array_free(crowds);
}

static uint64_t longest_wait(const struct crowd *crowd)
{
	uint64_t longest = 0;

	array_each(member, &crowd->members)
		longest = MAX(longest, (*member)->waited_ns);
	return longest;
}

/*
 * Whoever has the GIL holds up the rest. Of the others, a queue forms behind the few. A main thread
 * mostly waits for the threads that it has started.
 */
static int compare_crowds(const void *left, const void *right)
{
	const struct crowd *a = left, *b = right;
	const struct sighting *first_a = *a->members.items, *first_b = *b->members.items;

	return COMPARE(a->is_idle, b->is_idle) ?: COMPARE(first_b->holds_gil, first_a->holds_gil) ?:
		COMPARE(a->members.count, b->members.count) ?:
		COMPARE(b->waits_for_lock, a->waits_for_lock) ?: COMPARE(first_a->tid == first_a->pid, first_b->tid == first_b->pid) ?: COMPARE(longest_wait(b), longest_wait(a)) ?: COMPARE(first_a, first_b);
}

void crowds_rank(crowd_list *crowds)
{
	array_sort(crowds, compare_crowds);
}
