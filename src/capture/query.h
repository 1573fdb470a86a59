/*
 * A query reads a process's objects in a helper, which waits for their pages until it is abandoned.
 * So that samples don't wait too, queries run on other threads: on one until it is held up, and
 * then another starts.
 */
#pragma once

#include "runtime/runtime.h"

/* What goes to the helper, and comes back. */
struct query_job {
	void (*read)(struct instance *instance, struct cursor question, struct message *answer);
	struct instance instance;
	uint64_t time; /* when the reading began; 0 if the process has ended */
	uint64_t cpu_ns;
};

struct query {
	struct query_job job;
	struct message question;

	/* Called in query_queue_collect(). The next three are for it alone. */
	void (*finish)(const struct query *query);
	void *context;
	struct sampled_process *process;
	uint64_t sent_at;

	struct message answer;
	bool has_failed; /* and has no answer, though the process may well live */

	struct query *prev, *next; /* the queue's own */
};

/* On the calling thread. */
void query_run(struct query *query);

/* In a helper: whether this thread is alive, and still in the instance's program. */
bool instance_has_thread(const struct instance *instance, pid_t tid);

struct query_queue;

struct query_queue *query_queue_new(void);

/* Doesn't wait. Queries that are under way are left to end by themselves, or with brood. */
void query_queue_free(struct query_queue *queue);

/* Queues a copy, which takes over the question. */
void query_queue_add(struct query_queue *queue, const struct query *query);

/* Finishes the queries that have run, and sees to it that the others get their turn. */
void query_queue_collect(struct query_queue *queue);

/* The same, until none is left or until a time on CLOCK_MONOTONIC. */
void query_queue_wait(struct query_queue *queue, uint64_t deadline);
