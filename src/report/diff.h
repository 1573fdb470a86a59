/* Comparing a profile with an earlier one, its base. */
#pragma once

#include "profile/profile.h"

struct diff_side {
	const struct profile *profile;
	uint64_t unfiltered_total; /* by the filtered one, no part could be seen to grow */
};

/*
 * A profile with the stacks and losses of both, each sample with the base's value beside its own.
 * Code that has moved gets one path; see matching.h.
 *
 * The base is scaled as asked. With NOT_COMPARED that is to the same duration, or to the same total
 * if either has no duration; a level stays as it is. Gives -EMEDIUMTYPE if they measure different
 * things, -ENODATA if a duration is needed and missing, and -EOVERFLOW if the scaled base is too
 * large.
 */
int profile_diff(struct diff_side now, struct diff_side before, enum base_scaling scaling,
		 struct profile **ret);
