#include "capture/query.h"

#include <pthread.h>
#include <signal.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/units.h"

/* So many processes can be stuck at once before the others have to wait for one of them to end. */
#define MAX_RUNNERS 256
#define RUNNER_STACK_BYTES KIB(256)

#define HELD_UP_NS (50 * NS_PER_MS)

struct query_queue {
	pthread_mutex_t lock;
	pthread_cond_t added, ran;
	struct query *waiting, *done;
	unsigned runners, busy;
	uint64_t progress_at; /* when a query last started */
	bool closed;	      /* the last runner to leave frees it */
};

struct query_queue *query_queue_new(void)
{
	struct query_queue *queue = xnew(struct query_queue);

	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->added, NULL);
	pthread_cond_init(&queue->ran, NULL);
	return queue;
}

static void free_list(struct query *list)
{
	struct query *query, *next;

	DL_FOREACH_SAFE(list, query, next) {
		array_free(&query->question);
		array_free(&query->answer);
		free(query);
	}
}

static void unlock_and_leave(struct query_queue *queue)
{
	bool last = queue->closed && !queue->runners;

	pthread_mutex_unlock(&queue->lock);
	if (!last)
		return;
	free_list(queue->waiting);
	free_list(queue->done);
	pthread_cond_destroy(&queue->ran);
	pthread_cond_destroy(&queue->added);
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}

void query_queue_free(struct query_queue *queue)
{
	if (!queue)
		return;
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_cond_broadcast(&queue->added);
	unlock_and_leave(queue);
}

static void run_next(struct query_queue *queue)
{
	struct query *query = queue->waiting;

	DL_DELETE(queue->waiting, query);
	queue->progress_at = clock_ns(CLOCK_MONOTONIC);
	queue->busy++;
	pthread_mutex_unlock(&queue->lock);

	query_run(query);

	pthread_mutex_lock(&queue->lock);
	queue->busy--;
	DL_APPEND(queue->done, query);
	pthread_cond_signal(&queue->ran);
}

static void *run_queries(void *context)
{
	struct query_queue *queue = context;

	pthread_setname_np(pthread_self(), "brood-objects");
	pthread_mutex_lock(&queue->lock);
	/* One runner that is free is enough. */
	while (!queue->closed && (queue->waiting || queue->runners - queue->busy == 1)) {
		if (queue->waiting)
			run_next(queue);
		else
			pthread_cond_wait(&queue->added, &queue->lock);
	}
	queue->runners--;
	unlock_and_leave(queue);
	return NULL;
}

/* If no thread can be had, the next call tries again. */
static void add_runner_if_needed(struct query_queue *queue)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all, before;

	if (!queue->waiting || queue->busy < queue->runners || queue->runners == MAX_RUNNERS ||
	    clock_ns(CLOCK_MONOTONIC) - queue->progress_at < HELD_UP_NS)
		return;
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, RUNNER_STACK_BYTES);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	queue->runners += pthread_create(&thread, &attributes, run_queries, queue) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
}

void query_queue_add(struct query_queue *queue, const struct query *query)
{
	struct query *copy = xmemdup(query, sizeof(*query));

	pthread_mutex_lock(&queue->lock);
	DL_APPEND(queue->waiting, copy);
	add_runner_if_needed(queue);
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_signal(&queue->added);
}

void query_queue_collect(struct query_queue *queue)
{
	struct query *done, *query;

	pthread_mutex_lock(&queue->lock);
	add_runner_if_needed(queue);
	done = TAKE_PTR(queue->done);
	pthread_mutex_unlock(&queue->lock);

	DL_FOREACH(done, query)
		query->finish(query);
	free_list(done);
}

void query_queue_wait(struct query_queue *queue, uint64_t deadline)
{
	pthread_mutex_lock(&queue->lock);
	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < deadline;) {
		struct timespec time = ns_to_timespec(MIN(deadline, now + HELD_UP_NS));

		if (!queue->waiting && !queue->busy)
			break;
		add_runner_if_needed(queue);
		pthread_cond_clockwait(&queue->ran, &queue->lock, CLOCK_MONOTONIC, &time);
	}
	pthread_mutex_unlock(&queue->lock);
	query_queue_collect(queue);
}
