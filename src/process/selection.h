/* Which processes the user has asked for. The parts add up, and a zeroed one is all of them. */
#pragma once

#include "proc/proc.h"
#include "process/container/selector.h"

struct process_selection {
	pid_list pids;
	bool children; /* of those */
	bool spawned;  /* means nothing more: new processes are always selected */
	struct selector selector;
	char *const *command; /* to be run, or NULL */
};

/* Whether it names processes, containers, units or cgroups. */
static inline bool selection_names_any(const struct process_selection *selection)
{
	return selection->pids.count || !selector_is_empty(&selection->selector);
}

static inline void selection_clear(struct process_selection *selection)
{
	array_free(&selection->pids);
	selector_clear(&selection->selector);
}
