/* Where asyncio keeps its running loops and its tasks. From 3.10. */
#pragma once

#include "runtime/asyncio.h"
#include "runtime/cpython/dict.h"

#define MAX_TASK_BYTES 512 /* of a task object, in which its fields are looked for */

/* Fills a zeroed struct. From 3.14 its `node_offset` is that of a list's node in a task. */
void event_loops_read(struct target *target, struct event_loops *loops);
