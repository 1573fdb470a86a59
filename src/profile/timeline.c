#include "profile/timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/interner.h"
#include "base/units.h"

#define CHUNK_MOMENTS 256

/* A wait is reported when it is over, by which time a few later samples may have come in. */
#define REORDER_MOMENTS 64

/* Up to the first a timeline needs no file. Up to the second it can do without. */
#define SHORT_MOMENTS (MIB(1) / sizeof(struct moment))
#define MOST_HELD_MOMENTS (MIB(64) / sizeof(struct moment))

struct track {
	struct track_status status;
	struct moment first;
	ARRAY(off_t) chunks;
	ARRAY(struct moment) recent; /* the last is always here */
};

struct timeline {
	unsigned references;
	int fd;
	off_t size;
	struct interner keys; /* numbered like `tracks` */
	ARRAY(struct track) tracks;
	uint64_t count;
};

uint64_t moment_start(struct moment moment, uint64_t period)
{
	return moment.time - MIN(moment.time, moment.count * period);
}

struct timeline *timeline_new(void)
{
	return xmemdup(&(struct timeline){.references = 1, .fd = -1}, sizeof(struct timeline));
}

struct timeline *timeline_ref(struct timeline *timeline)
{
	if (timeline)
		timeline->references++;
	return timeline;
}

void timeline_unref(struct timeline *timeline)
{
	if (!timeline || --timeline->references)
		return;
	array_each(track, &timeline->tracks) {
		array_free(&track->chunks);
		array_free(&track->recent);
	}
	array_free(&timeline->tracks);
	interner_clear(&timeline->keys);
	closep(&timeline->fd);
	free(timeline);
}

uint32_t timeline_track(struct timeline *timeline, const void *key, size_t size)
{
	uint32_t index = interner_add(&timeline->keys, key, size);

	if (index == timeline->tracks.count)
		array_push(&timeline->tracks, (struct track){});
	return index;
}

uint32_t timeline_track_count(const struct timeline *timeline)
{
	return timeline ? timeline->tracks.count : 0;
}

struct track_status *timeline_status(const struct timeline *timeline, uint32_t track)
{
	return &timeline->tracks.items[track].status;
}

static int open_nameless_file(void)
{
	autofree char *path = xasprintf("%s/brood-timeline-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

/* Moves all but the latest to the file, which are whole chunks. */
static bool spill(struct timeline *timeline, struct track *track)
{
	size_t count = track->recent.count - REORDER_MOMENTS, size = count * sizeof(struct moment);

	if (timeline->fd < 0)
		timeline->fd = open_nameless_file();
	if (pwrite(timeline->fd, track->recent.items, size, timeline->size) != (ssize_t)size)
		return false;
	for (size_t i = 0; i < count / CHUNK_MOMENTS; i++) {
		array_push(&track->chunks, timeline->size);
		timeline->size += CHUNK_MOMENTS * sizeof(struct moment);
	}
	memmove(track->recent.items, track->recent.items + count,
		REORDER_MOMENTS * sizeof(struct moment));
	track->recent.count = REORDER_MOMENTS;
	return true;
}

static bool make_room(struct timeline *timeline, struct track *track)
{
	size_t count = track->recent.count;

	if (timeline->count < SHORT_MOMENTS || count < CHUNK_MOMENTS ||
	    count % CHUNK_MOMENTS != REORDER_MOMENTS)
		return true;
	return spill(timeline, track) ||
	       timeline->count - timeline->size / sizeof(struct moment) < MOST_HELD_MOMENTS;
}

bool timeline_append(struct timeline *timeline, uint32_t index, struct moment moment)
{
	struct track *track = &timeline->tracks.items[index];
	struct moment *moments;
	size_t at, earliest;

	if (!make_room(timeline, track))
		return false;
	if (!track->recent.count || moment.time < track->first.time)
		track->first = moment;

	moments = array_reserve(&track->recent, 1);
	at = track->recent.count++;
	earliest = at - MIN(at, REORDER_MOMENTS);
	for (; at > earliest && moments[at - 1].time > moment.time; at--)
		moments[at] = moments[at - 1];
	moments[at] = moment;
	timeline->count++;
	return true;
}

uint64_t timeline_moment_count(const struct timeline *timeline)
{
	return timeline->count;
}

uint64_t timeline_start(const struct timeline *timeline, uint64_t period)
{
	uint64_t start = UINT64_MAX;

	array_each(track, &timeline->tracks)
		start = MIN(start, moment_start(track->first, period));
	return start;
}

struct moment timeline_first(const struct timeline *timeline, uint32_t track)
{
	return timeline->tracks.items[track].first;
}

struct moment timeline_last(const struct timeline *timeline, uint32_t track)
{
	const struct track *own = &timeline->tracks.items[track];

	return own->recent.count ? own->recent.items[own->recent.count - 1] : (struct moment){};
}

int timeline_read(const struct timeline *timeline, uint32_t track,
		  void (*visit)(void *context, struct moment moment), void *context)
{
	struct moment moments[CHUNK_MOMENTS];

	array_each(chunk, &timeline->tracks.items[track].chunks) {
		if (pread(timeline->fd, moments, sizeof(moments), *chunk) != sizeof(moments))
			return -EIO;
		for (size_t i = 0; i < CHUNK_MOMENTS; i++)
			visit(context, moments[i]);
	}
	array_each(moment, &timeline->tracks.items[track].recent)
		visit(context, *moment);
	return 0;
}
