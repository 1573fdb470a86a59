/* The tasks of a process's running asyncio loops, and which of them awaits which. */
#pragma once

#include "runtime/cpython/frames.h"

/* Whether this build's tasks can be read. */
bool asyncio_supported(const struct cpython_build *build);

/* Appends them to the list. */
void asyncio_read_tasks(struct target *target, struct code_cache *code,
			struct suspended_list *list);
