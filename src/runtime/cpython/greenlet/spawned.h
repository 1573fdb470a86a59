/* Greenlets that work for a coroutine, and so are a part of its task: see GREENLET_SPAWNER. */
#pragma once

#include "runtime/cpython/frames.h"

/* Whether a greenlet whose innermost frame has this code is either side of that. */
bool spawned_is_part_of_task(const struct code_record *leaf);

/* The innermost frame of the one that this frame of an await chain awaits something for, or 0. */
uint64_t spawned_leaf(struct target *target, struct code_cache *cache, uint64_t frame,
		      const struct code_record *code);

/* The innermost frame of the caller that the thread runs one for, or 0. */
uint64_t spawned_caller(struct target *target, uint64_t thread_state);
