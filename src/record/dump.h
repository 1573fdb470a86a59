/* What every selected thread is doing now. */
#pragma once

#include "session/settings.h"

struct dump_settings {
	struct session_settings session;
	bool json, merge, locals;
};

/* A short recording of wall time, fast enough for the sampler to catch the running threads. */
#define DUMP_SAMPLING                                                                           \
	((struct sampling){MODE_WALL, .usual_frequency = 499, .all_tasks = true, .times = true, \
			   .unique_task_names = true})

/* Writes to standard output. Errors are logged. */
int dump_run(const struct dump_settings *settings);
