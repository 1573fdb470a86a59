/* Asks each sampled process for the local variables of its stacks, once. For `dump`. */
#pragma once

#include "capture/query.h"
#include "capture/thread_table.h"
#include "output/snapshot/locals.h"

/* Waits for the answers, and warns of what is missing. `locals` must outlast the queue. */
void locals_gather(struct thread_table *threads, struct query_queue *queries, bool with_tasks,
		   struct locals *locals);
