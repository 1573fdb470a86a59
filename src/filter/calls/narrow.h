/* Cutting a profile down to some of its moments. */
#pragma once

#include "output/calls/calls.h"

/* Replaces the profile by what lies within the calls, whose spans are then places in that. */
int calls_narrow(struct calls *calls, struct profile **profile);
