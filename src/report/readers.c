#include "report/readers.h"

#include <pthread.h>
#include <sched.h>
#include <sys/param.h>

/* One thread does all the adding up, and it can't keep pace with more. */
#define MOST_THREADS 4
#define READ_AHEAD (2 * MOST_THREADS)

struct result {
	bool ready;
	int status;
	struct profile *profile;
	char *why;
};

struct readers {
	const input_list *inputs;
	const struct read_options *options;
	pthread_t threads[MOST_THREADS];
	size_t thread_count;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct result results[READ_AHEAD]; /* a ring */
	size_t started, taken, end;
};

/* Called with the lock held, which it lets go of meanwhile. */
static void read_one(struct readers *readers)
{
	size_t index = readers->started++;
	struct result result = {.ready = true};

	pthread_mutex_unlock(&readers->lock);
	result.status = profile_read(readers->inputs->items[index].path, readers->options,
				     &result.profile, &result.why);
	pthread_mutex_lock(&readers->lock);
	readers->results[index % READ_AHEAD] = result;
	pthread_cond_broadcast(&readers->changed);
}

static void *read_ahead(void *context)
{
	struct readers *readers = context;

	pthread_mutex_lock(&readers->lock);
	while (readers->started < readers->end) {
		if (readers->started < readers->taken + READ_AHEAD)
			read_one(readers);
		else
			pthread_cond_wait(&readers->changed, &readers->lock);
	}
	pthread_mutex_unlock(&readers->lock);
	return NULL;
}

struct readers *readers_start(const input_list *inputs, const struct read_options *options)
{
	struct readers *readers = xnew(struct readers);
	size_t wanted = inputs->count > 1 ? MIN(inputs->count, MOST_THREADS) : 0;
	cpu_set_t cpus;

	*readers = (struct readers){
		.inputs = inputs,
		.options = options,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.end = inputs->count,
	};
	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		wanted = MIN(wanted, (size_t)CPU_COUNT(&cpus));
	while (readers->thread_count < wanted &&
	       pthread_create(&readers->threads[readers->thread_count], NULL, read_ahead,
			      readers) == 0)
		readers->thread_count++;
	return readers;
}

int readers_next(struct readers *readers, struct profile **ret, char **why)
{
	struct result *slot = &readers->results[readers->taken % READ_AHEAD], result;

	pthread_mutex_lock(&readers->lock);
	if (readers->started == readers->taken)
		read_one(readers);
	while (!slot->ready)
		pthread_cond_wait(&readers->changed, &readers->lock);
	result = TAKE(*slot, (struct result){});
	readers->taken++;
	pthread_cond_broadcast(&readers->changed);
	pthread_mutex_unlock(&readers->lock);

	*ret = result.profile;
	*why = result.why;
	return result.status;
}

void readers_stop(struct readers *readers)
{
	if (!readers)
		return;
	pthread_mutex_lock(&readers->lock);
	readers->end = 0;
	pthread_cond_broadcast(&readers->changed);
	pthread_mutex_unlock(&readers->lock);

	for (size_t i = 0; i < readers->thread_count; i++)
		pthread_join(readers->threads[i], NULL);
	for (size_t i = 0; i < READ_AHEAD; i++) {
		profile_free(readers->results[i].profile);
		free(readers->results[i].why);
	}
	free(readers);
}
