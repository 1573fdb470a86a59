/*
 * A stored profile as servers want it: in series of samples that have the same tags, and in parts
 * that are small enough for one request.
 *
 * A server keeps a time series for each set of labels. So PIDs, threads and tasks, of which there
 * are ever new ones, are dropped, and samples that differed only in those are merged.
 */
#pragma once

#include "base/units.h"
#include "daemon/push/progress.h"
#include "daemon/push/tags.h"

/* Pyroscope's defaults refuse more samples than this, and bursts of more than 2 MB unpacked. */
#define MAX_PART_SAMPLES 16000
#define MAX_PART_BYTES MIB(1)

struct series {
	const tag_list *tags;	      /* which no other series of the part has */
	const struct sample *samples; /* labelled by process, state, memory and request */
	size_t count;
};

struct part {
	const struct profile *profile;
	ARRAY(struct series) series;

	/*
	 * Pyroscope keeps one profile for each series and millisecond, and says nothing of the
	 * rest. So each part starts 1 ms after the one before, and at the same time whenever it is
	 * sent.
	 */
	uint64_t start_ns;
	size_t bytes;	       /* at most, before compression */
	struct progress after; /* once it is dealt with */
};

struct parts;

/* Takes over the profile. The same one always gives the same samples in the same order. */
struct parts *parts_new(struct profile *profile, const tag_list *user_tags, enum tag_naming naming);
void parts_free(struct parts *parts);
DEFINE_CLEANUP(struct parts *, parts_free);

/* The part that is due, valid until the next call; NULL past the end. */
const struct part *parts_next(struct parts *parts, struct progress progress);

/* `run (/srv/jobs.py)`, as new text. Pyroscope tells functions apart by their names alone. */
char *part_function_name(const struct profile *profile, frame_id id);
