/* What is known of a process's greenlets from one round to the next, and which threads have any. */
#pragma once

#include "runtime/cpython/dict.h"
#include "runtime/suspended.h"
#include "runtimes/cpython/greenlet/decode.h"

struct greenlet_owner {
	uint64_t main; /* first, for address_compare() */
	uint64_t ident, state;
};

/* A block of the heap in which greenlets have been. */
struct greenlet_pool {
	uint64_t address;
	uint64_t is_used; /* since the last search */
};

/* Where a greenlet's pimpl has been. */
struct greenlet_slot {
	uint64_t pimpl, main;
	uint64_t used_at;
};

/* When something costly was last done, and what CPU time it took. */
struct effort {
	uint64_t ended_at, cost;
};

struct greenlets {
	struct greenlet_memo {
		uint64_t interpreter; /* the one that has imported the package, or 0 */
		uint64_t modules;     /* how many there were when none had */
		bool is_too_old;
		bool lacks_state; /* of a thread that has greenlets, at the last search */
		struct greenlet_layout layout;
		struct effort thread_search, heap_search, near_search;

		/* See heap.c. */
		int64_t other_references;
		uint64_t patience;
		bool is_partial; /* the last search of the heap was */
	} memo;
	ARRAY(struct greenlet_owner) owners; /* sorted */
	ARRAY(struct greenlet_pool) pools;   /* sorted */
	ARRAY(struct greenlet_slot) slots;   /* sorted */

	/* Of this round: the innermost frames of those that are in tasks' chains. */
	address_list taken;
};

void greenlets_clear(struct greenlets *greenlets);

/* Makes these the target's, from the list's memo, unless they are another interpreter's. */
void greenlets_open(struct target *target, struct greenlets *greenlets,
		    struct suspended_list *list);

/* Writes the target's, if any, back to the memo. */
void greenlets_keep(const struct target *target, struct suspended_list *list);

/* Whether so many times its cost have passed. */
bool effort_is_due(const struct effort *effort, uint64_t times);

/* `started` is the time of this thread's CPU clock then. */
struct effort effort_since(uint64_t started);
