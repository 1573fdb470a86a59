/* Which samples are of a thread or a loop that is waiting for work. docs/report.md has the rules.
 */
#pragma once

#include "profile/profile.h"

/* A new array that says it of each sample, by its index. In doubt a sample is not idle. */
bool *idle_samples(const struct profile *profile);
