/* What each thread and task was doing when it was last seen: the output of `brood dump`. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* Each returns 0, or a negative errno if the stream has failed. */
int snapshot_write_text(const struct profile *profile, FILE *out);
int snapshot_write_json(const struct profile *profile, FILE *out);
