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
	uint32_t count : 31;
	uint32_t holds_gil : 1;
};

#define MOMENT_MAX_COUNT INT32_MAX

struct timeline;

/* Profiles that are made from each other share one. They belong to one thread at a time. */
struct timeline *timeline_new(void);
struct timeline *timeline_ref(struct timeline *timeline);
void timeline_unref(struct timeline *timeline);
DEFINE_CLEANUP(struct timeline *, timeline_unref);

/* Each thread and task has a track. Gives that of a key. A new one must be given a moment. */
uint32_t timeline_track(struct timeline *timeline, const void *key, size_t size);
uint32_t timeline_track_count(const struct timeline *timeline); /* NULL has none */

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
