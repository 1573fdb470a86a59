/* Single calls, or steps of an event loop, as runs of a profile's moments. */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

/* A zeroed one asks for nothing. */
struct call_query {
	const char *pattern;	 /* of the functions; see pattern.h */
	uint64_t slower_than_ns; /* with that */
	uint64_t blocking_ns;	 /* or else the steps of event loops that take this long */
};

/* The texts are the list's own, so that it outlasts the filters. */
struct call {
	const char *function;	 /* as it is shown */
	const char *name, *file; /* in full */
	const char *task;	 /* NULL unless it is known to be a task's */
	uint64_t start_ns, end_ns;
	uint64_t duration; /* the weight of its samples */
	uint32_t rewinds;  /* how often its function went back to an earlier line */
	bool is_cut;	   /* by the profile's start or end */
};

/* Some of a call's moments, by their places on a track. */
struct call_span {
	uint32_t call, track;
	uint64_t first, end;
};

struct calls {
	struct call_query query;
	uint64_t found;		       /* with those that were too short for the query */
	ARRAY(struct call) items;      /* the longest first */
	ARRAY(struct call_span) spans; /* by track, then by `first` */
	struct interner texts;
};

void calls_clear(struct calls *calls);

bool call_query_is_empty(const struct call_query *query);

/* Gives a copy of the text that lasts as long as the list. */
const char *calls_keep_text(struct calls *calls, const char *text);

/* Visits each moment that lies in a span, by track and time, once for each span that it lies in. */
int calls_read(const struct calls *calls, const struct timeline *timeline,
	       void (*visit)(void *context, size_t span, uint64_t place, struct moment moment),
	       void *context);
