/* Python frames as the daemon reads them, in the form that the kernel's walker gives its own. */
#pragma once

#include "base/interner.h"
#include "runtime/cpython/object.h"
#include "runtime/suspended.h"

/* The code objects met during one query. */
struct code_cache {
	struct message *sent; /* the `code` of a suspended_list, which gets each record once */
	struct interner *variables; /* likewise; if it is set, frame_read() reads those too */
	address_list *frames;	    /* if it is set, frame_read() adds each frame's address */
	struct interner records;
	struct interner keys;  /* numbered like `known` */
	ARRAY(uint32_t) known; /* of the records */
};

void code_cache_clear(struct code_cache *cache);

/* Code is read anew from here on, as other code may have taken its place. The records stay. */
void code_cache_refresh(struct code_cache *cache);

/* Of a frame's copy. Returns its code's record, which the cache owns, or NULL if it is unreadable.
 */
const struct code_record *frame_name(struct target *target, struct code_cache *cache,
				     const struct object *frame, struct python_frame *ret);

/* The same for the frame at an address, which it appends. */
const struct code_record *frame_read(struct target *target, struct code_cache *cache,
				     uint64_t address, python_frames *frames);

/* Whether tracebacks leave it out. */
bool frame_is_hidden(struct target *target, const struct object *frame);

uint64_t thread_leaf(struct target *target, uint64_t thread_state);

/* Appends the addresses of a leaf's chain, from the root on, of MAX_PYTHON_FRAMES at most. */
void frames_list(struct target *target, uint64_t leaf, address_list *addresses);

/* Appends the frames from `root`, or with 0 from the first, to the leaf. False if it isn't there.
 */
bool frames_read_from(struct target *target, struct code_cache *cache, uint64_t leaf, uint64_t root,
		      python_frames *frames);
