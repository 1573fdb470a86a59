/*
 * Which memory profiles to add up. Memory is a level, so of those that follow each other on a host
 * only the last counts. Those of different hosts, or of different processes at one time, all do.
 */
#pragma once

#include "profile/profile.h"
#include "report/inputs.h"

struct level {
	struct profile *profile;
	const struct input *input;
	bool is_wanted; /* it has a sample of the selected processes, or none are named */
};

typedef ARRAY(struct level) level_list;

/* Without a host and a time, nothing says which others it follows. */
bool level_is_placed(const struct profile *profile);

/* Takes over the profile, and frees those that are outdated by it, or it by them. */
void levels_add(level_list *levels, struct level level);

/* Leaves each process only in the last profile that has it, and puts the last first. */
void levels_settle(level_list *levels);

void levels_clear(level_list *levels);
