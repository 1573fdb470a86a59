/* What samples can be grouped by, and how each group reads. */
#pragma once

#include "profile/profile.h"

enum group_key {
	GROUP_CONTAINER,
	GROUP_UNIT,
	GROUP_PROCESS,
	GROUP_PID,
	GROUP_THREAD,
	GROUP_TASK,
	GROUP_STATE,
	GROUP_PHASE,
	GROUP_KEY_COUNT,
};

struct grouping {
	unsigned count;
	enum group_key keys[GROUP_KEY_COUNT]; /* outermost first; zeroes after `count` */
};

/* Keys separated by commas, or `none`. -EINVAL if one is unknown, empty or repeated. */
int grouping_parse(const char *list, struct grouping *ret);

/* A key's name on the command line. */
const char *group_key_name(enum group_key key);

/* New text for the root frame of one key, or NULL if these labels have nothing to say about it. */
char *group_text(const struct profile *profile, labels_id labels, enum group_key key);

/* `worker-3 (4720)`, or for a task `fetch-7 in MainThread (4711)`. */
char *group_track_name(const struct profile *profile, labels_id labels);
