/*
 * The variables of a dump's frames. They are read just after the stacks were sampled, with frames
 * of their own, and go to a sampled frame only where the two agree.
 */
#pragma once

#include "output/snapshot/sightings.h"
#include "runtime/variables.h"

struct frame_with_locals {
	frame_id frame;	    /* in the `names` of struct locals */
	uint32_t variables; /* in its `table` */
};

typedef ARRAY(struct frame_with_locals) frames_with_locals;

struct locals {
	struct profile *names; /* of frames; it has no samples, and is never written */
	struct interner table; /* see variables.h */
	struct interner keys;  /* numbered like `stacks` */
	ARRAY(frames_with_locals) stacks;
	size_t unanswered; /* processes whose variables aren't all here */
};

void locals_clear(struct locals *locals);

/* Takes over the frames, which go from the root. `task` is NULL for a thread's own stack. */
void locals_add(struct locals *locals, uint32_t pid, uint32_t tid, const char *task,
		frames_with_locals *frames);

/* A new array, with the variables' number in the table for each frame of the stack, or 0. */
uint32_t *locals_of(const struct locals *locals, const struct profile *profile,
		    const struct sighting *sighting);
