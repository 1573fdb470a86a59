/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Walks one thread's frames in CPython. */
#pragma once

#include "runtimes/cpython/greenlet/decode.h"
#include "runtimes/cpython/labels/reader.h"
#include "runtimes/walker.h"

/* The garbage collection that a process was last seen in. */
struct collection {
	__u64 number;
	__u64 position; /* of the Python stack under it; 0 once that has moved */
};

struct cpython_process_memo {
	struct collection collection;
	struct greenlet_layout greenlets;
	__s64 state_slot; /* see learn_slot(). 0 if it has none */
	bool has_lent;	  /* a state has been seen to run on another thread than its maker */
};

struct cpython_thread_memo {
	__u64 state;	  /* its oldest PyThreadState */
	__u64 newest;	  /* the head of the list when that was found */
	__u64 borrowed;	  /* the last that it has run of those that others made */
	bool has_several; /* in one list */

	/* A stretch of a list in which that is not: see end_stretch(). */
	__u64 skip_from, skip_to, skip_check;
	__u32 skip_length;
	__u32 searches;

	struct greenlet_thread_memo {
		__u64 state;	  /* its struct greenlet_state, or 0 */
		__u32 root, debt; /* see is_worth_a_search() */
	} greenlets;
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
	struct sent_code code;
};

#define MAX_CHAINS 8

/* The frames of one thread state. A run of them ends where C called Python. */
struct chain {
	__u64 state, interpreter;
	__u64 leaf;
	__u64 frame, cframe; /* of its next run */
	__u64 height;	     /* of that run on the C stack, above the pointer */
};

/* A search of the C stack for the first pointer to a frame or a state: see find_pointer(). */
struct pointer_search {
	__u64 to, or_to;
	__u64 then; /* if set, the result is the first pointer to this above that */
	__u64 ceiling;
	bool has_holes; /* some of the stack could not be read */
};

#define MAX_NESTED_THROWS 2
#define NOT_FRAMES 256

/* The search of the C stack for the frame that called throw(): see find_thrower(). */
struct throw_search {
	__u64 broken[MAX_NESTED_THROWS]; /* where the chain has broken off so far */
	__u64 breaks;
	__u64 frame_type;
	__u64 generator; /* whose caller is wanted, or 0 */
	__u64 height;	 /* below which that isn't */
	__u64 root;	 /* of the frames that lead to it */
	bool in_throw;	 /* that root was itself entered by a throw */
	bool doubt;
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
	__u64 oldest, own_states;    /* of the thread's that were found; in this list */
	bool one_interpreter, has_several, is_last;
	bool memo_is_of_list, memo_is_kept; /* the one at hand; through this search */
	bool is_running;		    /* under a state that was found, so under no other */
	__u64 own_height;		    /* before 3.11: of the innermost frame that was found */
	__u64 borrowed;			    /* as in the memo, if this walk has found one */
	__u64 thread_interpreter;	    /* the one that the thread's state is in */
	__u64 leaf;			    /* the innermost frame */

	struct chain chains[MAX_CHAINS];
	__u64 chain_count, chain_at_hand, innermost_chain;
	bool run_ended;
	bool is_in_greenlet, is_in_caller; /* other than the main one; that waits for that */
	__u64 root;			   /* the last frame that was visited */
	__u64 probe, maker, entry, height; /* of the search at hand */
	struct pointer_search pointers;
	struct throw_search throw;
	__u64 not_frames[NOT_FRAMES]; /* keys as in `met`, of what that search has looked at */

	/* What the frames before had. Their references keep these objects alive while we walk. */
	struct met_code met[MET_CODE];
	bool versions_hold; /* see code_identity() */
	__u64 code_type;
	__u64 runtime_bias; /* what to add to an address in the file's _PyRuntime */
	__u64 code_address;
	__u64 file_address, file_hash;

	struct noted_frames noted;
	struct window stack;
	struct object code_object, state_object;
	union { /* none of these is kept while another is in use */
		struct window text;
		struct words buffer;
		struct greenlet_search greenlet_search;
		struct copy_space copy;
		struct label_space labels;
	};
	struct code_description code;
};

struct cpython_walk {
	const struct target *target;
	const struct cpython *python;
	struct python_thread *thread;
	struct cpython_space *space;
};

/* For APART(). */
struct cpython_walk cpython_walk_of(const struct target *target);

/* Any doubt leaves no frames, and a flag. */
void cpython_walk(const struct cpython_walk *walk, struct cpython_process_memo *process,
		  struct cpython_thread_memo *memo);
