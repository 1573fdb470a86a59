/* Turning the addresses in a profile into names. */
#pragma once

#include "native/symbols/source.h"
#include "profile/filter.h"

/* For one thread at a time, as is the use of each source. */
struct symbolizer;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);
DEFINE_CLEANUP(struct symbolizer *, symbolizer_free);

/*
 * A copy of `raw` in which kernel and native frames have names, where any are to be found. A
 * mapping's `source` is 1 + an index into `sources`, or 0 for none. It is filtered as
 * by profile_filter(), and frames that are dropped are not looked up.
 *
 * Files are read by a helper, so helpers_start() must have been called.
 */
struct profile *symbolize(struct symbolizer *symbolizer, const struct profile *raw,
			  struct symbol_source *const *sources, const struct frame_filter *filter);
