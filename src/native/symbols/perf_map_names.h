/* Names from a perf map for code that it didn't yet list when it ran. The JVM writes it at exit. */
#pragma once

#include "native/jit/perfmap.h"
#include "native/symbols/names.h"

/* Adds an entry for each address of a sorted list, `[unknown]` if need be, even when it fails. */
int perf_map_names_read(const struct perf_map_path *path, const address_list *addresses,
			struct names *names);
