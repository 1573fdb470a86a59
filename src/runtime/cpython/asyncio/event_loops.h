/* Where asyncio keeps its running loops and its tasks. From 3.10. */
#pragma once

#include "runtime/cpython/dict.h"

#define MAX_TASKS 100000
#define MAX_TASK_BYTES 512 /* of a task object, in which its fields are looked for */

struct running_loop {
	uint64_t loop;
	uint64_t thread_state, ident;
};

struct event_loops {
	ARRAY(struct running_loop) running; /* sorted */
	address_list tasks; /* sorted. Some may be finished, or of loops that don't run */
	bool incomplete;    /* there are more than MAX_TASKS, or their list would not hold still */
	uint64_t node_offset; /* from 3.14, of its list's node in a task; 0 until found */
};

/* Fills a zeroed struct. */
void event_loops_read(struct target *target, struct event_loops *loops);
void event_loops_clear(struct event_loops *loops);
