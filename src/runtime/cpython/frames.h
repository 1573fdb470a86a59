/* Python frames as the daemon reads them, in the form that the kernel's walker gives its own. */
#pragma once

#include "base/interner.h"
#include "runtime/cpython/object.h"
#include "runtime/suspended.h"

/* The code objects met during one query. */
struct code_cache {
	struct message *sent; /* the `code` of a suspended_list, which gets each record once */
	struct interner keys; /* numbered like `records` */
	ARRAY(struct message) records;
	size_t bytes;
};

void code_cache_clear(struct code_cache *cache);

/* Appends a frame. Returns its code's record, which the cache owns, or NULL if it is unreadable. */
const struct code_record *frame_read(struct target *target, struct code_cache *cache,
				     uint64_t address, python_frames *frames);

/* Appends a thread's frames from `root` to the leaf. False if it is not running that frame. */
bool frames_read_from(struct target *target, struct code_cache *cache, uint64_t thread_state,
		      uint64_t root, python_frames *frames);
