/* The side of a symbol source that belongs to the thread that symbolizes. */
#pragma once

#include <stdatomic.h>

#include "base/helper.h"
#include "loss.h"
#include "native/symbols/resolve.h"
#include "native/symbols/source.h"

struct symbol_source {
	atomic_uint references;
	struct elf_file *file; /* NULL for a perf map */
	struct debug_files debug;
	char *path;
	struct perf_map_path perf_map;

	enum detail detail;  /* lowered for good each time the file proves too much */
	struct names names;  /* lasts from one profile to the next */
	bool is_provisional; /* they were read without the debug files, and do not last */
	address_list wanted; /* only while a profile is symbolized */

	bool has_been_read;
	bool has_no_digest;  /* its files were too slow, or have changed */
	uint64_t digest;     /* of the bytes of its files, by which its index is found; or 0 */
	uint64_t indexed_to; /* the `names` below this address are from there */
};

struct indexes;

/*
 * Sees to it that each source's `names` cover its `wanted` addresses, and empties that list.
 * Each source for which this fails, wholly or in part, counts as one of the `losses`.
 */
void sources_look_up(struct indexes *indexes, struct symbol_source *const *sources, size_t count,
		     uint64_t losses[static LOSS_COUNT]);

/* As helper_run(), for a job that parses the source's files. Starts the helper if it is NULL. */
int source_run_job(const struct symbol_source *source, bool with_debug, struct helper **helper,
		   helper_job *job, const struct message *request, struct message *reply);
