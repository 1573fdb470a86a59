#include "profile/timeline.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/interner.h"

#define CHUNK_MOMENTS 256

/* A wait is reported when it is over, by which time a few later samples may have come in. */
#define REORDER_MOMENTS 64

struct track {
	ARRAY(off_t) chunks;
	ARRAY(struct moment) recent; /* sorted, and never empty */
};

struct timeline {
	int fd;
	off_t size;
	struct interner keys; /* numbered like `tracks` */
	ARRAY(struct track) tracks;
	struct moment first;
};

int timeline_new(struct timeline **ret)
{
	autofree char *path = xasprintf("%s/brood-timeline-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return -errno;
	unlink(path);
	*ret = xnew(struct timeline);
	(*ret)->fd = fd;
	return 0;
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	array_each(track, &timeline->tracks) {
		array_free(&track->chunks);
		array_free(&track->recent);
	}
	array_free(&timeline->tracks);
	interner_clear(&timeline->keys);
	close(timeline->fd);
	free(timeline);
}

static bool spill(struct timeline *timeline, struct track *track)
{
	const size_t size = CHUNK_MOMENTS * sizeof(struct moment);

	if (pwrite(timeline->fd, track->recent.items, size, timeline->size) != (ssize_t)size)
		return false;
	array_push(&track->chunks, timeline->size);
	timeline->size += (off_t)size;
	track->recent.count -= CHUNK_MOMENTS;
	memmove(track->recent.items, track->recent.items + CHUNK_MOMENTS,
		track->recent.count * sizeof(struct moment));
	return true;
}

bool timeline_append(struct timeline *timeline, struct track_key key, struct moment moment)
{
	uint32_t index = interner_add(&timeline->keys, &key, sizeof(key));
	struct track *track;
	size_t at;

	if (index == timeline->tracks.count)
		array_push(&timeline->tracks, (struct track){});
	track = &timeline->tracks.items[index];
	if (track->recent.count == CHUNK_MOMENTS + REORDER_MOMENTS && !spill(timeline, track))
		return false;

	array_push(&track->recent, moment);
	for (at = track->recent.count - 1; at > 0 && track->recent.items[at - 1].time > moment.time;
	     at--)
		track->recent.items[at] = track->recent.items[at - 1];
	track->recent.items[at] = moment;

	if (!timeline->first.time || moment.time < timeline->first.time)
		timeline->first = moment;
	return true;
}

uint64_t timeline_start(const struct timeline *timeline, uint64_t period)
{
	return timeline->first.time - MIN(timeline->first.time, timeline->first.count * period);
}

size_t timeline_track_count(const struct timeline *timeline)
{
	return timeline->tracks.count;
}

struct moment timeline_last(const struct timeline *timeline, size_t track)
{
	const struct track *own = &timeline->tracks.items[track];

	return own->recent.items[own->recent.count - 1];
}

int timeline_read(const struct timeline *timeline, size_t track,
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
