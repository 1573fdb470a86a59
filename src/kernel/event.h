/* What brood can sample on. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct event {
	const char *name;
	const char *unit;
	uint32_t type; /* these two as perf_event_open() takes them */
	uint64_t config;
	uint64_t usual_period;
	uint64_t least_period; /* any lower, and the kernel would do nothing but take samples */
};

/* Time on a CPU, in nanoseconds. */
extern const struct event event_cpu_time;

/* Never overflows, and so only reports mappings. */
extern const struct event event_none;

/* The two ways for a fault to end. One that had to be tried again counts as major. */
extern const struct event event_minor_faults, event_major_faults;

/* The counter of this name, or NULL. */
const struct event *event_by_name(const char *name);
