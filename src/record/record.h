/* One profile: of the host, of some processes, or of a command. Errors are logged. */
#pragma once

#include "filter/filters.h"
#include "output/outputs.h"
#include "session/settings.h"

struct record_settings {
	struct session_settings session;
	struct filters filters;
	struct call_query calls;
	struct outputs outputs; /* resolved */
};

/* Returns the exit status, which is that of the command if there is one and all went well. */
int record_run(const struct record_settings *settings);
