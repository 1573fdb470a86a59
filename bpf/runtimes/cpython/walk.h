/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Walks one thread's frames in CPython. */
#pragma once

#include "runtimes/cpython/decode.h"
#include "runtimes/walker.h"

/* The garbage collection that a process was last seen in. */
struct collection {
	__u64 number;
	__u64 position; /* of the Python stack under it; 0 once that has moved */
};

struct cpython_process_memo {
	struct collection collection;
	__s64 state_slot; /* see learn_slot(). 0 if it has none */
};

struct cpython_thread_memo {
	__u64 state; /* its PyThreadState */

	/* A stretch of a list in which that is not: see end_stretch(). */
	__u64 skip_from, skip_to, skip_check;
	__u32 skip_length;
	__u32 searches;
};

/* A read costs far more than its bytes do, so each takes along what is likely to be wanted next. */
#define WINDOW_SIZE 1024

/* A copy of some of the target's memory. It has room for any object to start anywhere in it. */
struct window {
	struct extent span;
	__u64 word[(WINDOW_SIZE + sizeof(struct words)) / sizeof(__u64)];
};

#define MET_CODE 64

/* A code object that this walk has identified, as it will again and again in a recursion. */
struct met_code {
	__u64 key; /* of its address and the walk's number */
	__u64 id;
};

struct cpython_space {
	struct cpython_process_memo process;
	struct cpython_thread_memo memo; /* whose `state` stays the last walk's */

	/* The next thing to visit in each list. */
	__u64 interpreter, state, cframe, frame, waiter;

	__u64 searched;		     /* the interpreter whose threads are being visited */
	__u64 passed_over;	     /* how many states in its list were others' */
	__u64 stretch, stretch_seal; /* of the state from which the next search may skip */
	__u64 until_skip;	     /* in states, or 0 */
	bool one_interpreter;
	bool memo_is_of_list, memo_is_kept; /* the one at hand; through this search */
	__u64 thread_interpreter;	    /* the one that the thread's state is in */
	__u64 leaf;			    /* the innermost frame */

	/* What the frames before had. Their references keep these objects alive while we walk. */
	struct met_code met[MET_CODE];
	__u64 code_type;
	__u64 code_address, code_id;
	__u64 file_address, file_hash;

	struct window stack;
	struct object code_object, state_object;
	union { /* none of these is kept while another is in use */
		struct window text;
		struct words buffer;
		struct copy_space copy;
	};
	struct code_description code;
};

struct cpython_walk {
	const struct target *target;
	const struct cpython *python;
	struct python_thread *thread;
	struct cpython_space *space;
};

/* Any doubt leaves no frames, and a flag. */
void cpython_walk(struct cpython_walk *walk, struct cpython_process_memo *process,
		  struct cpython_thread_memo *memo);
