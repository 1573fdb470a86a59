/* What stands behind profile_parse(). For use within this folder. */
#pragma once

#include <errno.h>

#include "base/cursor.h"
#include "output/read.h"

/* Each fills an empty profile, which is of no use after a failure. */
int pprof_read(struct cursor bytes, struct profile *profile, char **why);
int folded_read(struct cursor text, struct profile *profile, char **why);

/* Adds a sample, unless that would take the profile past a limit. */
int read_add_sample(struct profile *profile, const struct sample *sample, char **why);

/* Sets `why` and evaluates to -EBADMSG. */
#define refuse(why, ...) (*(why) = xasprintf(__VA_ARGS__), -EBADMSG)
