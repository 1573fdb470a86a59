/* Which objects the selected processes have, what holds them, and what grows. */
#pragma once

#include "session/settings.h"

struct heap_settings {
	struct session_settings session; /* of which only the selection matters */
	uint64_t duration_ns;		 /* 0 for one reading */
	bool json;
};

/* Writes to standard output. Errors are logged. */
int heap_run(const struct heap_settings *settings);
