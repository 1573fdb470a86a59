/* uthash, set up with xxHash and brood's answer to a failed allocation. */
#pragma once

#include <xxhash.h>

#include "base/alloc.h"

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define uthash_fatal(message) out_of_memory()

#include <uthash.h>

/* Empties a table, and passes each entry that it held to `destructor`. */
#define HASH_DESTROY(head, destructor)                   \
	do {                                             \
		__typeof__(head) entry_ = (head), next_; \
		HASH_CLEAR(hh, head);                    \
		for (; entry_; entry_ = next_) {         \
			next_ = entry_->hh.next;         \
			destructor(entry_);              \
		}                                        \
	} while (0)
