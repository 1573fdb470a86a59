/* A sample record, taken apart. */
#pragma once

#include "base/cursor.h"
#include "native/unwind/unwind.h"
#include "records.h"

/* Points into the record, which must be 8-aligned. */
struct raw_sample {
	const struct sample_record *record;
	const struct instance_frames *instances;
	const uint64_t *kernel;
	const struct python_frame *python;
	struct cursor findings;
	const uint8_t *stack;
};

/* False if it is malformed. */
bool raw_sample_parse(struct cursor record, struct raw_sample *ret);

/* Fills in the registers and the stack. False if they are not a 64-bit program's. */
bool raw_sample_unwind_input(const struct raw_sample *sample, struct unwind_input *input);
