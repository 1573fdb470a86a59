/* Comparing a profile with an earlier one, its base. */
#pragma once

#include "profile/profile.h"

/*
 * A profile with the stacks of both, in which each sample has the base's value beside its own.
 * The base is scaled to the same duration, or to the same total if either has no duration. Gives
 * -EMEDIUMTYPE if they measure different things, and -EOVERFLOW if the scaled base is too large.
 */
int profile_diff(const struct profile *profile, const struct profile *base, struct profile **ret);
