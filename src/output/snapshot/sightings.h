/* What each thread and task was doing when it was last seen. */
#pragma once

#include "base/array.h"
#include "profile/profile.h"

struct sighting {
	uint32_t sample, track;
	labels_id labels;
	uint32_t pid, tid;
	const char *process, *name, *state; /* the name is the task's, or else the thread's */
	struct stack stack;
	uint64_t time;
	uint64_t waited_ns; /* 0 unless it is known to be waiting */
	bool is_task, holds_gil;
};

typedef ARRAY(struct sighting) sighting_list;

/* By process; in it the main thread first; each thread before its tasks. */
sighting_list sightings_of(const struct profile *profile);

bool sighting_is_blocked(const struct sighting *sighting);

/* Sightings that are shown as one, under the first. */
struct crowd {
	ARRAY(const struct sighting *) members;
	bool is_idle, waits_for_lock;
};

typedef ARRAY(struct crowd) crowd_list;

/* Which of the sightings that have equal stacks form a crowd. */
enum merging {
	MERGE_NONE,
	MERGE_IN_PROCESS,
	MERGE_ALL,
};

/* In the order of their first members. */
crowd_list crowds_of(const struct profile *profile, const sighting_list *sightings,
		     enum merging merging);
void crowds_clear(crowd_list *crowds);

/* Puts first what is most likely the cause of a hang. */
void crowds_rank(crowd_list *crowds);
