/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reads labels, by following each rule's path from a frame through the program's objects. The
 * kernel does so for a sample, and the daemon with the same code for a suspended stack.
 */
#pragma once

#include "label_rules.h"
#include "lib/apart.h"
#include "runtimes/cpython/decode.h"

#define MAX_NOTED_FRAMES 16
#define MAX_PENDING_NODES 64

struct noted_frame {
	__u64 address;
	__u64 site;
};

/* The frames of a stack that rules start from, the innermost first. */
struct noted_frames {
	__u64 count;
	bool has_gap; /* there may be others */
	struct noted_frame frames[MAX_NOTED_FRAMES];
};

/* A copy of some of a string's characters. */
struct characters {
	__u32 count, width;
	__u64 word[MAX_FINDING_BYTES / sizeof(__u64)];
};

/* How the names of a code object end. */
struct code_names {
	struct characters function, file;
	bool is_qualified;
};

/* A search among pointers to strings, which lie `stride` bytes apart. */
struct name_search {
	__u64 first, stride, count;
	__u64 start, at;
	__u64 text; /* of the string at hand */
	bool is_found;
	struct rule_name name;
};

/* A read costs far more than its bytes do, so that of an object takes its surroundings along. */
#define NEAR_BEFORE 32 /* where an instance has the pointers to its attributes */
#define NEAR_SIZE 512

struct near {
	__u64 start, size;
	__u64 word[NEAR_SIZE / sizeof(__u64)];
};

/* All that changes during a reading. In a map it is opaque to the verifier. */
struct label_space {
	/* Set before it. */
	__u64 image;   /* see struct identity */
	__u64 bias;    /* of the interpreter's file */
	__u64 state;   /* the thread's, which has the context; or 0 */
	__u64 context; /* where there is no state; or 0 */
	struct noted_frames noted;

	/* The frame at hand, and its rule. */
	__u64 frame;
	__u64 next_frame, frames_left, frames_met;
	__u64 rule, rules_end;
	__u64 found, found_here, mounted; /* labels, as bits */
	__u64 last_finding;		  /* the kind */
	bool is_on_path;
	bool has_value_from_frame; /* and no object has been found since */

	/* The step at hand, and how far it has come. */
	__u64 step, phase, outcome;
	bool has_failed;   /* to read something */
	bool has_namesake; /* of a context variable */

	/* The object that the path has come to. */
	__u64 object, kind;
	__u64 type, type_key;
	bool has_type_copy;
	__u64 type_copy[NEAR_SIZE / sizeof(__u64)]; /* as far as its version */
	struct near near;

	__u64 owner, owner_key, base; /* of an attribute that is looked for in the classes */
	__u64 memo_key;
	__u64 keys, values; /* of the dictionary at hand */
	__u64 future, relay;
	__u64 pending[MAX_PENDING_NODES], pending_count;
	struct name_search search;
	struct object copy, head;
	__u64 word; /* here rather than on the stack */
	struct code_names names;
	__u8 site; /* that those have */
};

/* A fifth member would cost the deepest chain of calls another 32 bytes of stack. */
struct label_reader {
	const struct target *target;
	const struct cpython *python;
	struct label_space *space;
	struct findings *findings;
};

/* For APART(). */
struct label_reader label_reader_of(const struct target *target);

/* Whoever defines read_memory() also says where these are. */
struct label_tables *label_tables_for(const struct target *target);

static inline bool has_labels(const struct cpython *python)
{
	return present(python->objects.thread_context);
}

/* Sets the site of a code object, of which it is given a copy. False if it can't be read. */
bool find_site(const struct target *target, const struct cpython_layout *layout,
	       const struct label_rules *rules, const struct object *code, struct object *head,
	       struct code_names *names, __u8 *ret);

/* The same for the code at an address, which must not be freed while it is asked about. Or -1. */
int site_at(const struct label_reader *reader, __u64 code);

/* Adds the next frame outwards, if it is at a site. */
int note_frame(struct noted_frames *noted, const struct label_rules *rules, __u64 address,
	       __u64 site);

/* Appends to the findings. The noted frames are used up. */
void read_labels(const struct label_reader *reader);
