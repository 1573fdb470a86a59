/* Reads suspended stacks from outside, in rounds that keep to a share of a CPU. */
#pragma once

#include "capture/aggregator.h"
#include "capture/query.h"

struct suspended_rounds;

/* The caller frees it. */
struct suspended_rounds *suspended_rounds_new(struct thread_table *threads,
					      struct query_queue *queries, struct code_table *code,
					      struct aggregator *aggregator, uint64_t period,
					      bool lists_all);

/* Numbers the stacks that share a name, so that a timeline or a dump tells them apart. */
void suspended_rounds_use_unique_names(struct suspended_rounds *rounds);

/*
 * Starts a round if one is due. Its samples arrive in query_queue_collect().
 * It is called once in `stride` periods, or more often.
 */
void suspended_rounds_tick(struct suspended_rounds *rounds, uint64_t now, uint32_t stride);

/* Starts the last one, in any case. */
void suspended_rounds_stop(struct suspended_rounds *rounds, uint64_t now);

/* Waits a minute at most for the round that is under way, and counts what it has not finished. */
void suspended_rounds_finish(struct suspended_rounds *rounds);
