/* The output of `dump`, from a short profile with times. docs/wall-time.md describes both forms. */
#pragma once

#include <stdio.h>

#include "output/snapshot/locals.h"

struct snapshot {
	const struct profile *profile;
	const struct locals *locals; /* or NULL */
	bool merges;		     /* equal stacks */
};

int snapshot_write_text(const struct snapshot *snapshot, FILE *out);
int snapshot_write_json(const struct snapshot *snapshot, FILE *out);
