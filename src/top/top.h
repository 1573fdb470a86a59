/* The hottest functions, live. */
#pragma once

#include "filter/filters.h"
#include "output/listing.h"
#include "session/settings.h"

struct top_settings {
	struct session_settings session;
	struct filters filters;
	struct listing listing;
	struct grouping columns;
	uint64_t window_ns;
};

/* Standard input and output must be a terminal. Errors are logged. */
int top_run(const struct top_settings *settings);
