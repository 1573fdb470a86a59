/* From accounts to the samples of a memory profile. */
#pragma once

#include "capture/memory/account.h"
#include "capture/memory/origins.h"

#define MARKER_KILLED "[killed]"

/* `info` gives its host and times. */
struct batch *level_new(uint64_t number, const struct profile_info *info);

/* Adds all that a process holds. The copier copies into the level. */
void level_add(struct batch *level, struct origin_copier *copier, const struct account *account);

/* Says what a level of that process alone has, and which line has the most. */
void level_log_kill(const struct batch *level, const struct account *account);
