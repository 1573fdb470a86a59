/* What a running process's perf map says at present, kept up with in small steps. */
#pragma once

#include "native/jit/perfmap.h"

struct perf_table;

/* Takes over the descriptor of a map, and reads nothing yet. */
struct perf_table *perf_table_new(struct held_fd map);
void perf_table_free(struct perf_table *table);
DEFINE_CLEANUP(struct perf_table *, perf_table_free);

/*
 * Reads up to 256 KiB of what has been added. -ESTALE if the file was rewritten, so that
 * it takes a new table; -ENOSPC if it has too many functions; or an error of perf_map_scan().
 */
int perf_table_refresh(struct perf_table *table);

/*
 * The function at this address, until the next refresh. NULL if there is none, and also while lines
 * are still unread, since any of them could replace the answer.
 */
const struct perf_function *perf_table_find(struct perf_table *table, uint64_t address);
