/* The time that imports take, by module. */
#pragma once

#include "profile/profile.h"

/*
 * A new profile of the samples that were taken during an import. Each frame is a module that is
 * being imported, under its dotted name and with nothing else.
 */
struct profile *profile_imports(const struct profile *profile);
