/* The newest stretch of a recording: short profiles come in, and old ones fall out. */
#pragma once

#include "base/array.h"
#include "profile/profile.h"

/* With its two limits set and the rest zeroed, it is empty. */
struct window {
	uint64_t length_ns;
	size_t max_bytes;
	ARRAY(struct profile *) slices; /* the oldest first */
};

void window_clear(struct window *window);

/* Takes over the slice. The newest is always kept, whatever the limits say; of levels, only it. */
void window_add(struct window *window, struct profile *slice);

/* All that is in the window, as a new profile. There must be a slice. */
struct profile *window_join(const struct window *window);
