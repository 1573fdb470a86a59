/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#pragma once

#include <linux/types.h>

/* What the last search for a thread's state has found out. Any of it may be out of date. */
struct thread_memo {
	__u64 state; /* its PyThreadState, or PyPy's thread-local struct */

	/* A stretch of a list in which that is not: see cpython_thread.h. */
	__u64 skip_from, skip_to, skip_check;
	__u32 skip_length;
	__u32 searches;
};
