/* The range of time that --since and --until name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In nanoseconds since the epoch. An end that is open is 0 or UINT64_MAX. */
struct time_range {
	uint64_t since, until;
};

#define ALL_TIME ((struct time_range){0, UINT64_MAX})

/*
 * Each end is NULL, or a WHEN as docs/inputs.md lists them. Gives -EINVAL, or -ERANGE if the range
 * would be empty.
 */
int time_range_parse(const char *since, const char *until, uint64_t now, struct time_range *ret);

bool time_range_is_all(struct time_range range);

/*
 * Samples have no times, so a profile is in or out as a whole. It is in if half of it is in the
 * range, or half of the range in it. Ranges that meet thus share out the profiles between them,
 * unless they are shorter than one.
 */
bool time_range_takes(struct time_range range, uint64_t start_ns, uint64_t duration_ns);
