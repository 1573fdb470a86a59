/* The list of the hottest functions. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

enum ranking_view {
	RANKING_ALL_FRAMES,

	/*
	 * In a stack with Python frames only those count, so that native and kernel code is charged
	 * to the Python function that called it: that is the code which the reader can change.
	 */
	RANKING_PYTHON_FIRST,
};

/* Writes a table of the functions with the most time of their own, at most `limit` of them. */
void ranking_write(const struct profile *profile, enum ranking_view view, size_t limit, FILE *out);

/* For a comparison: tables of the functions whose own time grew most, and shrank most. */
void ranking_write_changes(const struct profile *profile, size_t limit, FILE *out);
