/* Greenlets that work for a coroutine, and so are a part of its task: see GREENLET_SPAWNER. */
#pragma once

#include "runtime/cpython/frames.h"
#include "runtime/cpython/greenlet/greenlets.h"

/* Whether a task's chain or the thread's stack has these frames. `taken` must be sorted. */
bool spawned_is_taken(struct target *target, const struct greenlet_owner *owner, uint64_t leaf);

/* Whether it is either side of SQLAlchemy's switch, and so never a stack of its own. */
bool spawned_is_sqlalchemys(const struct code_record *leaf);

/* The innermost frame of the one that this frame of an await chain awaits something for, or 0. */
uint64_t spawned_leaf(struct target *target, struct code_cache *cache, uint64_t frame,
		      const struct code_record *code);

/* The innermost frame of the caller that the thread runs one for, or 0. */
uint64_t spawned_caller(struct target *target, uint64_t thread_state);
