/* One stretch of samples, with native frames as addresses. Another thread may finish it. */
#pragma once

#include "native/symbols/symbolize.h"
#include "profile/filter.h"

#include "base/array.h"

struct batch {
	uint64_t number; /* from 1 */
	struct profile *profile;
	ARRAY(struct symbol_source *) sources;

	struct timeline *timeline; /* the profile's, or NULL unless times are kept */
	uint64_t boot_ns;	   /* when CLOCK_MONOTONIC was 0 */

	struct batch *memory; /* the level at its end, if that is taken beside another mode */
	uint32_t killed_pid;  /* in the batch of an OOM kill, which happened at its start */
};

struct batch *batch_new(uint64_t number, const struct profile_info *info);
void batch_free(struct batch *batch);
DEFINE_CLEANUP(struct batch *, batch_free);

void batch_keep_times(struct batch *batch, uint64_t boot_ns);

/* Keeps a reference to the source, and returns what a mapping calls it. NULL gives 0. */
uint32_t batch_add_source(struct batch *batch, struct symbol_source *source);

/* The profile as it is written: named, and filtered. This can take a while. */
struct profile *batch_finish(const struct batch *batch, struct symbolizer *symbolizer,
			     const struct frame_filter *filter);
