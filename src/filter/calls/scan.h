/* Follows each thread and task through its samples, and notes where calls begin and end. */
#pragma once

#include "output/calls/calls.h"

/* A call as one track shows it. A coroutine's has parts on its task's track and on its thread's. */
struct call_part {
	struct call call; /* without its texts */
	frame_id frame;
	uint32_t function;
	uint32_t task; /* the track of the task that it belongs to, or NO_TRACK */
	bool is_on_thread;
};

struct call_parts {
	ARRAY(struct call_part) items;
	ARRAY(struct call_span) spans; /* of those, in the order of struct calls */
};

void call_parts_clear(struct call_parts *parts);

int call_parts_scan(const struct profile *profile, const struct call_query *query,
		    struct call_parts *parts);
