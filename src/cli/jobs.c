#include "cli/jobs.h"

#include <pthread.h>
#include <string.h>

#include "base/array.h"
#include "base/units.h"

struct jobs {
	pthread_mutex_t lock;
	pthread_cond_t added;
	ARRAY(struct job) waiting;
};

struct jobs *jobs_new(void)
{
	struct jobs *jobs = xnew(struct jobs);

	*jobs = (struct jobs){.lock = PTHREAD_MUTEX_INITIALIZER, .added = PTHREAD_COND_INITIALIZER};
	return jobs;
}

void jobs_free(struct jobs *jobs)
{
	array_free(&jobs->waiting);
	free(jobs);
}

void jobs_add(struct jobs *jobs, struct job job)
{
	pthread_mutex_lock(&jobs->lock);
	array_push(&jobs->waiting, job);
	pthread_cond_signal(&jobs->added);
	pthread_mutex_unlock(&jobs->lock);
}

size_t jobs_count(struct jobs *jobs)
{
	size_t count;

	pthread_mutex_lock(&jobs->lock);
	count = jobs->waiting.count;
	pthread_mutex_unlock(&jobs->lock);
	return count;
}

struct job jobs_take(struct jobs *jobs, uint64_t timeout_ns)
{
	struct timespec deadline = ns_to_timespec(clock_ns(CLOCK_MONOTONIC) + timeout_ns);
	struct job job = {.kind = JOB_NONE};

	pthread_mutex_lock(&jobs->lock);
	for (int error = 0; !jobs->waiting.count && !error;)
		error = timeout_ns ? pthread_cond_clockwait(&jobs->added, &jobs->lock,
							    CLOCK_MONOTONIC, &deadline)
				   : pthread_cond_wait(&jobs->added, &jobs->lock);
	if (jobs->waiting.count) {
		job = jobs->waiting.items[0];
		memmove(jobs->waiting.items, jobs->waiting.items + 1,
			--jobs->waiting.count * sizeof(job));
	}
	pthread_mutex_unlock(&jobs->lock);
	return job;
}
