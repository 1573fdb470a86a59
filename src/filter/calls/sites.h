/* Where in a stack the calls are that a query asks for. */
#pragma once

#include "output/calls/calls.h"

struct site {
	frame_id frame;
	uint32_t function; /* the same for all its lines, and below the number of frames */
	uint32_t identity; /* of the function with all its Python callers and their lines */
	bool is_in_step;   /* an event loop has called it, directly or not */
};

struct site_list {
	const struct site *items; /* outermost first; valid until the next are asked for */
	size_t count;
};

struct sites;

struct sites *sites_new(const struct profile *profile, const struct call_query *query);
void sites_free(struct sites *sites);
DEFINE_CLEANUP(struct sites *, sites_free);

/* The outermost call of each matching function; for steps, what the loop has called. */
struct site_list sites_in(struct sites *sites, stack_id stack);
