/*
 * The names of stored profiles: `brood-20261225T051000Z.pb.gz`, or for an OOM kill
 * `oom-20261225T051000Z-4711.pb.gz`; with `-1`, `-2` on a clash.
 */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "output/format.h"

#define LATEST_NAME "latest.pb.gz"
#define MEMORY_SUBFOLDER "memory"

struct stored_name {
	time_t start;
	unsigned clash;
	const struct format *format;
	uint32_t killed_pid; /* or 0 */
};

char *stored_name_format(const struct stored_name *name);

/* A quick test that all such names pass. */
bool stored_name_has_prefix(const char *text);

/* True only for a text that stored_name_format() could have given. */
bool stored_name_parse(const char *text, struct stored_name *ret);

/* Earlier profiles come first. The formats of one profile are equal. */
int stored_name_compare(const struct stored_name *a, const struct stored_name *b);
