/* Following a coroutine down through all that it awaits. From 3.10. */
#pragma once

#include "runtime/asyncio.h"
#include "runtime/cpython/frames.h"

/* Fills an empty chain. The thread is the one that would execute it. */
enum coroutine_state await_chain_read(struct target *target, struct code_cache *cache,
				      uint64_t coroutine, uint64_t thread_state,
				      struct await_chain *chain);
