/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reading another task's memory, without waiting for long. A sleeping program holds up RCU Tasks
 * Trace for the whole host, and the target's mmap lock too, and no signal wakes it. So where a read
 * could wait for a file server or for that lock, the program returns. The worker reads that page
 * with a system call, which can wait harmlessly, and then has the thread visited again.
 */
#pragma once

#include "lib/kernel.h"

#define MAX_AWAITED_PAGES 32 /* for one thread. Further ones aren't read */
#define MAX_LOCK_WAITS 8     /* for one thread. Then the lock is busy rather than stuck */

/* Marks of a page's address. */
#define PAGE_AWAITED 1
#define PAGE_FAILED 2

struct remote {
	__u64 mm;
	__u64 local_start, local_end; /* the last mapping that was found to need no server */

	__u64 awaited; /* the page that the worker is to read, or 0. For the lock, page 0 does */
	__u64 lock_waits;
	__u64 page_count, pages[MAX_AWAITED_PAGES];

	/* Here rather than on the stack, since every chain of calls ends in remote_must_wait(). */
	__u64 page, last_page; /* of the read at hand, as they would be awaited */
	__u64 node[32];	       /* of the tree of mappings */
};

/* Whether these bytes, at most a page, can't be read now. Global, like budget_is_spent(). */
int remote_must_wait(struct remote *remote, __u64 address, __u64 size);
