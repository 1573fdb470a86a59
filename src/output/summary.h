/* What a recording ends with. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* The ten hottest functions, then the coverage line. */
void summary_write(const struct profile *profile, FILE *out);

/*
 * `Coverage: 9.98 s in the profile, 10.01 s accounted by the kernel (99.7%); nothing lost.`,
 * without a newline. The kernel's part is left out if it has accounted nothing, and for events.
 */
char *summary_coverage(const struct profile *profile);
