/* The queries that fetch the thread table's names. */
#pragma once

#include "capture/query.h"
#include "capture/thread_table.h"

/* Sends out for the names that are wanted. They arrive in query_queue_collect(). */
void thread_names_ask(struct thread_table *table, struct query_queue *queries);

/* The same, and waits for them until a time on CLOCK_MONOTONIC at most. */
void thread_names_wait(struct thread_table *table, struct query_queue *queries, uint64_t deadline);
