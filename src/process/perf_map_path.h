/* Finding a process's perf map through its namespaces. */
#pragma once

#include "native/jit/perfmap.h"
#include "process/tracker.h"

/* The caller closes the folder, whose `fd` is a negative errno if there is no telling. */
struct perf_map_path perf_map_path_of(const struct process *process);
