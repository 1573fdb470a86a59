/* The hottest functions, live. */
#pragma once

#include "output/group.h"
#include "session/settings.h"

struct top_settings {
	struct session_settings session;
	struct grouping columns;
	uint64_t window_ns;
};

/* Standard input and output must be a terminal. Errors are logged. */
int top_run(const struct top_settings *settings);
