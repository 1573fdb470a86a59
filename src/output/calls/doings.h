/* What single calls spent their time on, as far as a profile's filters have left it. */
#pragma once

#include "base/string_list.h"
#include "output/calls/calls.h"
#include "profile/rewrite.h"

#define MOST_DOINGS 3

/* A chain of calls that a good part of the time went through. */
struct doing {
	frame_list frames; /* outermost first */
	const char *state; /* that it was mostly in; empty unless this is wall time */
	uint64_t weight;
};

struct call_account {
	/* For a step of a loop, the function is the user's that most of it was spent in. */
	struct call call;
	labels_id labels; /* those that most of its time has */
	uint64_t weight;  /* of its samples that have passed the filters */
	struct doing doings[MOST_DOINGS];
	size_t doing_count;
};

struct call_accounts {
	ARRAY(struct call_account) items; /* the longest first; none that has no sample left */
	bool *is_own;			  /* by frame; see own_code_frames() */
	struct calls texts;
};

struct call_accounts call_accounts_of(const struct calls *calls, const struct profile *profile,
				      const string_list *own_code);
void call_accounts_clear(struct call_accounts *accounts);
