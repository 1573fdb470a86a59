/* When each sample of a profile was taken, by thread. All but the latest are kept on disk. */
#pragma once

#include <stdbool.h>

#include "profile/profile.h"

/* `count` periods that ended at `time`. */
struct moment {
	uint64_t time;	 /* CLOCK_MONOTONIC */
	uint32_t sample; /* its index when it was taken: see profile_descendant() */
	uint32_t count : 31;
	uint32_t holds_gil : 1;
};

struct timeline;

/* Its file, which has no name, goes in $TMPDIR or /var/tmp. */
int timeline_new(struct timeline **ret);
void timeline_free(struct timeline *timeline);
DEFINE_CLEANUP(struct timeline *, timeline_free);

/* Each thread and each task has a track. */
struct track_key {
	uint32_t pid, tid;
	string_id task;
};

/* False if the disk is full, and the moment is left out. */
bool timeline_append(struct timeline *timeline, struct track_key key, struct moment moment);

/* The earliest time that any moment stands for. */
uint64_t timeline_start(const struct timeline *timeline, uint64_t period);

size_t timeline_track_count(const struct timeline *timeline);

struct moment timeline_last(const struct timeline *timeline, size_t track);

/* Visits a track's moments in the order of their times. */
int timeline_read(const struct timeline *timeline, size_t track,
		  void (*visit)(void *context, struct moment moment), void *context);
