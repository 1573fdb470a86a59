/* Which files and functions on the two sides of a comparison are the same, deployed elsewhere. */
#pragma once

#include "profile/profile.h"
#include "report/side.h"

struct matching;

/* Borrows both. */
struct matching *matching_new(const struct profile *base, const struct profile *now);
void matching_free(struct matching *matching);
DEFINE_CLEANUP(struct matching *, matching_free);

/* The path and the name under which a frame is compared. Where both sides have one, it is now's. */
const char *matching_path(const struct matching *matching, enum side side, frame_id id);
const char *matching_name(const struct matching *matching, enum side side, frame_id id);
