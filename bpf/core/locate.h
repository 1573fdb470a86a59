/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Finds a process's interpreter without the daemon, among the images that the dynamic loader has
 * listed for debuggers. Any interpreter that the daemon has read before is recognised at once,
 * whichever program loads it, and whenever. The search ends at the first. Few processes have more,
 * and the daemon lists those.
 */
#pragma once

#include "core/process.h"

/* What a dynamic section points to, or 0. */
struct dynamic_tables {
	__u64 r_debug;
	__u64 hash, symbols;
	__u64 first; /* the lowest of those with which linkers start an image */
};

struct symbol_search {
	__u32 hash;
	__u32 first; /* the number of the first symbol in its bucket */
	__u64 chains;
	__u64 value; /* 0 until it is found */
};

struct locate_space {
	struct words image;
	struct runtime_ref found;
	__u64 segments, segment_count; /* the program's headers */
	__u64 bias, header, dynamic;   /* `header` is without the bias */
	struct dynamic_tables tables;
	struct symbol_search symbol;
	__u64 r_debug;
	__u64 link;
	bool unsure; /* something was not in memory */
};

bool search_is_settled(const struct search *search, struct mm_struct *mm);

/* Updates the process's `runtime_ref`. That costs nothing until its mapped code changes. */
void locate_interpreter(const struct target *target, struct mm_struct *mm, struct process *process,
			struct locate_space *space);
