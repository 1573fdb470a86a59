#include "daemon/work_queue.h"

#include <string.h>

#include "base/units.h"

void work_queue_add(struct work_queue *queue, struct work work)
{
	pthread_mutex_lock(&queue->lock);
	array_push(&queue->waiting, work);
	pthread_cond_signal(&queue->added);
	pthread_mutex_unlock(&queue->lock);
}

size_t work_queue_count(struct work_queue *queue)
{
	size_t count;

	pthread_mutex_lock(&queue->lock);
	count = queue->waiting.count;
	pthread_mutex_unlock(&queue->lock);
	return count;
}

struct work work_queue_take(struct work_queue *queue, uint64_t timeout_ns)
{
	struct timespec deadline = ns_to_timespec(clock_ns(CLOCK_MONOTONIC) + timeout_ns);
	struct work work = {.kind = WORK_NONE};

	pthread_mutex_lock(&queue->lock);
	for (int error = 0; !queue->waiting.count && !error;)
		error = timeout_ns ? pthread_cond_clockwait(&queue->added, &queue->lock,
							    CLOCK_MONOTONIC, &deadline)
				   : pthread_cond_wait(&queue->added, &queue->lock);
	if (queue->waiting.count) {
		work = queue->waiting.items[0];
		memmove(queue->waiting.items, queue->waiting.items + 1,
			--queue->waiting.count * sizeof(work));
	}
	pthread_mutex_unlock(&queue->lock);
	return work;
}
