/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Walks one thread's frames in PyPy. Its frame objects move, and under the JIT mostly don't exist,
 * so this follows vmprof's stack, which has a node for each interpreted call and each trace.
 */
#pragma once

#include "runtimes/walker.h"

#define WORD_BYTES 8ULL

#define MAX_NESTING 128 /* of inlined calls */
#define EXCERPT_BYTES 128
#define NUMBERS_BYTES 128
#define SLOTS_PER_READ 64

struct object_head {
	__u32 type, flags;
	__u64 first;
};

/* An entry of the stack that PyPy keeps for vmprof, whether or not that is in use. */
struct pypy_node {
	__u64 next;
	__u64 value;
	__u64 kind;
};

/* A piece of machine code: a loop or a function, or a bridge that a failing guard leads to. */
struct trace {
	__u64 start;
	__u32 size;
	__u32 range_words;
	__u64 ranges;
};

/* The part of a trace in which a function runs. Those of its callees come next. */
struct range {
	__u64 id; /* 0 for a loop of PyPy's own, as in a regular expression */
	__u64 start, end;
	__u64 after_callees; /* an index, in words */
};

/* The functions that the code map has at one place in a trace, from the trace's own inwards. */
struct nesting {
	__u64 offset;
	__u64 next; /* the range to visit, in words */

	__u32 count;
	__u32 inherited;    /* so many of them were running where the trace starts */
	__u32 since_before; /* and so many at the guard before the place */
	__u32 until_after;  /* and at the one after it */
	__u32 throughout;   /* and from the trace's start to its end */
	__u32 ids[MAX_NESTING];
};

struct guard {
	__u64 address; /* of its descriptor, or 0 if there is none */
	__u32 offset;  /* into the trace */
	__u32 type;
};

/* A search for the guards around a place. */
struct guards {
	__u32 offset;
	__u32 low, high, at; /* entries of the trace's table */
	struct guard entry, before, after;
	__u64 numbers;	 /* the resume data of `entry`, until an earlier guard is seen to have it */
	__u64 exception; /* see find_exception_guard() */
	bool is_next;	 /* no other guard was seen on the way to `after` */
};

/* A pass through a guard's resume data. */
struct numbers {
	__u64 address, left; /* of all from `bytes` on */
	__u32 at;
	__u32 count, after_own_frame;
	__u32 frame_objects; /* that inlined calls have put on the thread's chain */
	__u32 of_portal;     /* so many more may be the innermost call's code */
	__s16 earlier[3];    /* the last first */
	__s16 own_instruction;
	bool is_read;
	__u8 bytes[NUMBERS_BYTES];
	__s16 frames[MAX_NESTING]; /* the variables that have those frame objects */
};

struct call {
	__u32 id;
	__s32 instruction;	     /* if the resume data has that */
	__s16 variable, code, frame; /* that have the id and those objects, in the resume data */
	bool has_range; /* in the code map, as it has while the trace runs its bytecode */
};

/* What a trace has under way at one place, outermost first, without its own function. */
struct calls {
	__u64 place, guard;
	__u64 jit_frame;      /* has the trace's variables; 0 until one is needed */
	bool is_exact;	      /* the trace is in the call that the guard ends */
	bool has_spilled;     /* what the guard has in `jit_frame` is there already */
	bool has_stored;      /* and so is what it has in frame objects */
	bool wants_jit_frame; /* a variable could not be read without it */
	__u16 slot;

	/* So many functions, the trace's own first, are at the same instruction as at the guard. */
	__u32 placed;
	__s32 own_instruction;

	__u32 shared; /* so many ranges have both the place and the guard */
	__u32 ended;  /* and so many the guard alone */
	__u32 count, with_range;
	bool differs;	   /* the code map, from those with a range */
	bool lacks_ranges; /* a search of the code map has ended short of its place */
	struct call list[MAX_NESTING];
};

/* A search down the collector's shadow stack. */
struct roots {
	__u64 top, object;
	__u64 unused; /* a bit for the word at hand, and for each below it */
	__u32 visited, jit_frames;
};

/* A look through a few bytes of machine code. */
struct excerpt {
	__u64 pattern, mask;
	__u64 at, size;
	__u8 bytes[EXCERPT_BYTES + 2 * WORD_BYTES];
};

struct position {
	__u32 code; /* the low half of its key */
	__s32 instruction;
};

/* A walk along the frame objects. */
struct frame_chain {
	__u64 link; /* the next frame object, or a virtual reference to it */
	__u64 jit_frame;
	__u64 fields[PYPY_FRAME_MAX / WORD_BYTES];

	bool is_whole;
	__u32 frame; /* the one of the sample's that is being paired */
	__u32 count;
	struct position positions[MAX_PYTHON_FRAMES]; /* of those that no trace runs, leaf first */
};

struct pypy_thread_memo {
	__u64 variables; /* its thread-local struct */
};

struct pypy_space {
	struct pypy_thread_memo memo;
	bool is_new_thread;
	struct pypy_node node;
	__u32 sure_frames;    /* how many there were before the node at hand */
	__u32 traces;	      /* and how many nodes of the JIT's */
	__u64 inner_frame;    /* where the C frame of the last node starts, if that is a trace's */
	__u64 inner_function; /* and that trace's own function */
	__s32 inner_instruction; /* of that function, or INTERPRETED if no trace is running it */
	bool runs_compiled;	 /* the innermost frame does */

	__u64 place; /* the address that the trace at hand has come to */
	struct roots roots;

	__u64 pc, link, level; /* a search of the code map */
	struct trace trace;
	struct range range;
	struct excerpt excerpt;

	/* A search of the registry. */
	__u32 max_slots; /* that this walk may still visit */
	__u64 wanted, found;
	__u64 slots, slot_count, slot;
	__u64 weak[SLOTS_PER_READ];
	struct object_head head;
	__u64 named_id, named_key;
	struct code_description code;

	union { /* for one step after the other */
		struct copy_space copy;
		struct frame_chain chain;
		struct { /* while the nodes are walked */
			struct nesting nesting;
			struct guards guards;
			struct numbers numbers;
			struct calls calls;
		};
	};
};

#define INDEX_SLOTS (1 << 18)
#define INDEX_FAMILIES 1024

/* How far the search through one registry has come. */
struct sweep {
	__u64 family;
	__u32 slot;
	__u32 debt; /* slots visited, less an allowance for each sample */
};

/*
 * Where code objects were last seen in their registries. All processes and CPUs share it without a
 * lock, since each entry is checked before use. A process has the same part of it as its forks.
 */
struct pypy_index {
	struct sweep sweeps[INDEX_FAMILIES];
	__u32 slots[INDEX_SLOTS];
};

struct pypy_walk {
	const struct target *target;
	const struct pypy *pypy;
	struct python_thread *thread;
	struct pypy_space *space;
};

/* Whoever calls pypy_walk() says where that is. The verifier takes it that there may be none. */
struct pypy_index *pypy_index_for(const struct target *target);

/* For APART(). */
struct pypy_walk pypy_walk_of(const struct target *target);

/* A stack that makes no sense leaves no frames, and a flag. */
void pypy_walk(const struct pypy_walk *walk, struct pypy_thread_memo *memo);
