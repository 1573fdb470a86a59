/*
 * A stored profile as servers want it: in series of samples that have the same tags, and in parts
 * that are small enough for one request.
 *
 * A server keeps a time series for each set of labels. So PIDs, threads and tasks, of which there
 * are ever new ones, are dropped, and samples that differed only in those are merged.
 */
#pragma once

#include "base/units.h"
#include "push/tags.h"

/* Pyroscope's defaults refuse more samples than this, and bursts of more than 2 MB unpacked. */
#define MAX_PART_SAMPLES 16000
#define MAX_PART_BYTES MIB(1)

struct series {
	const struct labels *source;  /* of its tags */
	const struct sample *samples; /* labelled with process and state, beside the source */
	size_t count;
};

struct part {
	const struct profile *profile;
	ARRAY(struct series) series;
	size_t end; /* how many samples this part and those before it hold */
};

struct parts;

/* Takes over the profile. The same one always gives the same samples in the same order. */
struct parts *parts_new(struct profile *profile);
void parts_free(struct parts *parts);
DEFINE_CLEANUP(struct parts *, parts_free);

/* The part that follows the first `done` samples, valid until the next call; NULL past the end. */
const struct part *parts_after(struct parts *parts, size_t done);
