/* --calls, --slower-than and --blocking. Errors and warnings are logged. */
#pragma once

#include "output/calls/calls.h"

/*
 * Finds what the query asks for, if anything, in a profile that has times, before any filter has
 * taken away the samples that tell calls apart. If the query has a least duration, it replaces the
 * profile by the samples within those calls. The list holds for the profile, and for all that
 * filters make of it.
 */
int calls_find(const struct call_query *query, struct profile **profile, struct calls *calls);
