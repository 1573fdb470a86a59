#include "output/formats/pprof/times.h"

#include "base/log.h"

/* More could take a file past READ_MAX_SIZE, or its reader past READ_MAX_MEMORY. */
#define MAX_MOMENTS 30000000
#define MAX_TRACKS 2000000

#define MOMENTS_PER_MESSAGE 65536
#define MAX_MESSAGE_SIZE MIB(2) /* a moment takes 21 bytes at most */

/* A hundredth of a period is finer than a sample is true, and makes the usual step one byte. */
#define TICKS_PER_PERIOD 100
#define EVENT_TICK_NS (100 * NS_PER_US)

static bool fits_a_file(const struct timeline *timeline)
{
	return timeline_moment_count(timeline) <= MAX_MOMENTS &&
	       timeline_track_count(timeline) <= MAX_TRACKS;
}

struct packer {
	const struct profile *profile;
	void (*emit)(void *context, ProtobufCBinaryData track);
	void *context;

	Pprof__Track message;
	int64_t ticks; /* of the last moment in it */
	bool has_skipped, any_follows_break;
};

static void emit_message(struct packer *packer)
{
	Pprof__Track *message = &packer->message;
	autofree uint8_t *bytes = NULL;

	message->n_follows_break = TAKE(packer->any_follows_break, false) ? message->n_steps : 0;
	bytes = xmalloc(pprof__track__get_packed_size(message));
	packer->emit(packer->context,
		     (ProtobufCBinaryData){pprof__track__pack(message, bytes), bytes});
	message->n_steps = message->n_samples = message->n_counts = 0;
	packer->ticks = 0;
}

static void pack_moment(void *context, struct moment moment)
{
	struct packer *packer = context;
	Pprof__Track *message = &packer->message;
	uint32_t sample = profile_descendant_index(packer->profile, moment.sample);
	int64_t ticks = (int64_t)(moment.time - profile_info(packer->profile)->start_ns) /
			(int64_t)message->tick_ns;

	packer->has_skipped |= sample == NO_SAMPLE;
	if (sample == NO_SAMPLE || !moment.count)
		return;
	moment.follows_break |= TAKE(packer->has_skipped, false);
	if (message->n_steps == MOMENTS_PER_MESSAGE)
		emit_message(packer);
	message->follows_break[message->n_steps] = moment.follows_break;
	packer->any_follows_break |= moment.follows_break;
	message->steps[message->n_steps++] =
		(int64_t)((uint64_t)ticks - TAKE(packer->ticks, ticks));
	message->samples[message->n_samples++] = sample;
	message->counts[message->n_counts++] = moment.count;
}

static uint64_t tick_ns(const struct profile_info *info)
{
	return measure_is_time(&info->measure) ? info->period / TICKS_PER_PERIOD ?: 1
					       : EVENT_TICK_NS;
}

int pprof_times_write(const struct profile *profile,
		      void (*emit)(void *context, ProtobufCBinaryData track), void *context)
{
	const struct timeline *timeline = profile_timeline(profile);
	struct packer packer = {profile, emit, context, .message = PPROF__TRACK__INIT};
	Pprof__Track *message = &packer.message;
	int r = 0;

	if (!timeline)
		return 0;
	if (!fits_a_file(timeline)) {
		log_warning(
			"a pprof file holds the times of %d samples and %d threads and tasks at most, so this one gets none. Its stacks are all there",
			MAX_MOMENTS, MAX_TRACKS);
		return 0;
	}

	message->tick_ns = tick_ns(profile_info(profile));
	message->steps = xmalloc(MOMENTS_PER_MESSAGE * sizeof(*message->steps));
	message->samples = xmalloc(MOMENTS_PER_MESSAGE * sizeof(*message->samples));
	message->counts = xmalloc(MOMENTS_PER_MESSAGE * sizeof(*message->counts));
	message->follows_break = xmalloc(MOMENTS_PER_MESSAGE * sizeof(*message->follows_break));
	for (; r == 0 && message->id < timeline_track_count(timeline); message->id++) {
		packer.has_skipped = false;
		r = timeline_read(timeline, message->id, pack_moment, &packer);
		if (message->n_steps)
			emit_message(&packer);
	}
	free(message->steps);
	free(message->samples);
	free(message->counts);
	free(message->follows_break);
	return r;
}

struct unpacker {
	const struct pprof_tables *tables;
	const uint32_t *indexes;
	struct profile *profile;
	struct timeline *timeline;
	uint64_t *counted; /* by the profile's sample: what its moments so far add up to */
};

static void track_free(Pprof__Track *message)
{
	pprof__track__free_unpacked(message, NULL);
}
DEFINE_CLEANUP(Pprof__Track *, track_free);

/* False if it is no part of a sample, or lies outside the range of times. */
static bool take_moment(struct unpacker *unpacker, const Pprof__Track *message, size_t i,
			struct moment *moment)
{
	const struct profile_info *info = profile_info(unpacker->profile);
	uint32_t count = message->counts[i], index = message->samples[i];
	int64_t time;

	if (index >= unpacker->tables->samples.count || unpacker->indexes[index] == NO_SAMPLE ||
	    !count || count > MOMENT_MAX_COUNT)
		return false;
	index = unpacker->indexes[index];
	unpacker->counted[index] += count;
	if (unpacker->counted[index] >
		    profile_sample(unpacker->profile, index)->weight / info->period ||
	    __builtin_mul_overflow(message->steps[i], message->tick_ns, &time) ||
	    __builtin_add_overflow(time, moment->time, &time) || time < 0)
		return false;
	*moment = (struct moment){.time = time,
				  .sample = index,
				  .count = count,
				  .follows_break = i < message->n_follows_break &&
						   message->follows_break[i]};
	return true;
}

static bool unpack_track(struct unpacker *unpacker, struct wire bytes)
{
	size_t size = bytes.end - bytes.next;
	cleanup(track_freep) Pprof__Track *message =
		size <= MAX_MESSAGE_SIZE ? pprof__track__unpack(NULL, size, bytes.next) : NULL;
	struct profile_info *info = profile_edit_info(unpacker->profile);
	struct moment moment = {.time = info->start_ns};
	uint32_t track;

	if (!message || !message->n_steps || message->n_samples != message->n_steps ||
	    message->n_counts != message->n_steps)
		return false;
	track = timeline_track(unpacker->timeline, &message->id, sizeof(message->id));
	for (size_t i = 0; i < message->n_steps; i++) {
		if (!take_moment(unpacker, message, i, &moment))
			return false;
		if (!timeline_append(unpacker->timeline, track, moment))
			info->losses[LOSS_TIMELINE] += moment.count;
	}
	return true;
}

int pprof_times_read(const struct pprof_tables *tables, const uint32_t *indexes,
		     struct profile *profile, char **why)
{
	cleanup(timeline_unrefp) struct timeline *timeline = timeline_new();
	autofree uint64_t *counted = xcalloc(profile_sample_count(profile), sizeof(*counted));
	struct unpacker unpacker = {tables, indexes, profile, timeline, counted};

	array_each(track, &tables->tracks) {
		if (!unpack_track(&unpacker, *track))
			return refuse(why, "it is corrupt: its times don't fit its samples");
		if (!fits_a_file(timeline))
			return refuse(
				why,
				"it has the times of more than %d samples or %d threads and tasks, the limits for one file",
				MAX_MOMENTS, MAX_TRACKS);
	}
	if (tables->tracks.count)
		profile_set_timeline(profile, timeline, NULL, 0);
	return 0;
}
