#include "report/readers.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/param.h>

/* Only one at a time can add up, and that is a third of the work. */
#define MOST_THREADS 4

#define KEPT_FOR_REUSE MIB(16)

struct readers {
	const input_list *inputs;
	struct read_options options;
	int (*take)(void *context, struct read_result *result);
	void *context;

	pthread_mutex_t lock;
	pthread_cond_t turn_has_passed;
	size_t started, taken;
	int error;
};

/* By the thread that has read it, since the profile is in that processor's cache. */
static void hand_over(struct readers *readers, size_t index, struct read_result *result)
{
	int r;

	pthread_mutex_lock(&readers->lock);
	while (readers->taken < index)
		pthread_cond_wait(&readers->turn_has_passed, &readers->lock);
	r = readers->error;
	pthread_mutex_unlock(&readers->lock);

	r = r ?: readers->take(readers->context, result);

	pthread_mutex_lock(&readers->lock);
	readers->error = r;
	readers->taken++;
	pthread_cond_broadcast(&readers->turn_has_passed);
	pthread_mutex_unlock(&readers->lock);
}

static bool claim(struct readers *readers, size_t *index)
{
	bool has_more;

	pthread_mutex_lock(&readers->lock);
	has_more = !readers->error && readers->started < readers->inputs->count;
	if (has_more)
		*index = readers->started++;
	pthread_mutex_unlock(&readers->lock);
	return has_more;
}

static void *work(void *context)
{
	struct readers *readers = context;

	for (size_t index; claim(readers, &index);) {
		struct read_result result = {.input = &readers->inputs->items[index]};

		result.status = profile_read(result.input->path, &readers->options, &result.profile,
					     &result.why);
		hand_over(readers, index, &result);
		profile_free(result.profile);
		free(result.why);
	}
	return NULL;
}

int readers_run(const input_list *inputs, const struct read_options *options,
		int (*take)(void *context, struct read_result *result), void *context)
{
	struct readers readers = {
		.inputs = inputs,
		.options = *options,
		.take = take,
		.context = context,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_has_passed = PTHREAD_COND_INITIALIZER,
	};
	size_t wanted = MIN(inputs->count, MOST_THREADS), count = 0;
	pthread_t others[MOST_THREADS - 1];
	cpu_set_t cpus;

	/* Or else the kernel would take back each profile's pages, and clear them for the next. */
	mallopt(M_MMAP_THRESHOLD, KEPT_FOR_REUSE);
	mallopt(M_TRIM_THRESHOLD, 2 * KEPT_FOR_REUSE);

	readers.options.allows_repeats = true;
	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		wanted = MIN(wanted, (size_t)CPU_COUNT(&cpus));
	while (count + 1 < wanted && pthread_create(&others[count], NULL, work, &readers) == 0)
		count++;
	work(&readers);
	while (count)
		pthread_join(others[--count], NULL);
	return readers.error;
}
