/* What a recording ends with. */
#pragma once

#include <stdio.h>

#include "output/format.h"

/* The costliest requests and the ten hottest functions, or what is asked for; then the caption. */
void summary_write(const struct profile *profile, const struct format_options *options, FILE *out);

/*
 * `Coverage: 9.98 s in the profile, 10.01 s accounted by the kernel (99.7%); nothing lost.`,
 * without a newline. The kernel's part is left out if it has accounted nothing, and for events.
 */
char *summary_coverage(const struct profile *profile);

/* The same, between sentences on the phases or on pooled memory, and on the filters, where those
 * apply. */
char *summary_caption(const struct profile *profile, const char *separator);
