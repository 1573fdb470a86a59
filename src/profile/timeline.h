/*
 * When each sample of a profile was taken, by thread. The earlier part of a long one is kept in a
 * file without a name, in $TMPDIR or /var/tmp.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

/* `count` periods that ended at `time`. */
struct moment {
	uint64_t time;	 /* since the epoch, as a profile's start is */
	uint32_t sample; /* what profile_descendant() knows it by */
	uint32_t count : 30;
	uint32_t holds_gil : 1;

	/* Since the moment before, samples were left out, or the thread has waited unseen. */
	uint32_t follows_break : 1;
};

#define MOMENT_MAX_COUNT ((1U << 30) - 1)

uint64_t moment_start(struct moment moment, uint64_t period);

/* What the latest samples of a thread have said. It is not stored. */
struct track_status {
	uint64_t sleeps;	/* how often it had given up the CPU */
	struct moment seen;	/* the last in which it held still to be read; zeroed if none */
	uint64_t waiting_since; /* as of that; 0 if it was running, or if that isn't known */
};

struct timeline;

/* Profiles that are made from each other share one. They belong to one thread at a time. */
struct timeline *timeline_new(void);
struct timeline *timeline_ref(struct timeline *timeline);
void timeline_unref(struct timeline *timeline);
DEFINE_CLEANUP(struct timeline *, timeline_unref);

/* Each thread and task has a track. Gives that of a key. A new one must be given a moment. */
uint32_t timeline_track(struct timeline *timeline, const void *key, size_t size);
uint32_t timeline_track_count(const struct timeline *timeline); /* NULL has none */

/* Valid until the next track is started. */
struct track_status *timeline_status(const struct timeline *timeline, uint32_t track);

/* False if the moment is left out, since the file can't be written and memory has its share. */
bool timeline_append(struct timeline *timeline, uint32_t track, struct moment moment);

uint64_t timeline_moment_count(const struct timeline *timeline);

/* The earliest time that any moment stands for. */
uint64_t timeline_start(const struct timeline *timeline, uint64_t period);

/* Both are zeroed if the track has none. */
struct moment timeline_first(const struct timeline *timeline, uint32_t track);
struct moment timeline_last(const struct timeline *timeline, uint32_t track);

/* Visits a track's moments in the order of their times. */
int timeline_read(const struct timeline *timeline, uint32_t track,
		  void (*visit)(void *context, struct moment moment), void *context);
