/* What each thread and task was doing when it was last seen: the output of `brood dump`. */
#pragma once

#include <stdio.h>

#include "profile/timeline.h"

/* Each returns 0, or a negative errno if the stream has failed. */
int snapshot_write_text(const struct profile *profile, const struct timeline *timeline, FILE *out);
int snapshot_write_json(const struct profile *profile, const struct timeline *timeline, FILE *out);
