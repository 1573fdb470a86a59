#include "report/readers.h"

#include <pthread.h>

/* One thread does all the adding up, and it can't keep pace with more. */
#define READ_AHEAD 4

struct reading {
	const char *path;
	const struct read_options *options;
	pthread_t thread;
	bool has_thread; /* or else it is read when its turn comes */

	int status;
	struct profile *profile;
	char *why;
};

struct readers {
	const input_list *inputs;
	const struct read_options *options;
	struct reading ring[READ_AHEAD];
	size_t taken;
};

static void *read_one(void *context)
{
	struct reading *reading = context;

	reading->status =
		profile_read(reading->path, reading->options, &reading->profile, &reading->why);
	return NULL;
}

static void start_reading(struct readers *readers, size_t index)
{
	struct reading *reading = &readers->ring[index % READ_AHEAD];

	*reading = (struct reading){.options = readers->options};
	if (index >= readers->inputs->count)
		return;
	reading->path = readers->inputs->items[index].path;
	reading->has_thread = index && !pthread_create(&reading->thread, NULL, read_one, reading);
}

struct readers *readers_start(const input_list *inputs, const struct read_options *options)
{
	struct readers *readers = xnew(struct readers);

	readers->inputs = inputs;
	readers->options = options;
	for (size_t i = 0; i < READ_AHEAD; i++)
		start_reading(readers, i);
	return readers;
}

int readers_next(struct readers *readers, struct profile **ret, char **why)
{
	struct reading *reading = &readers->ring[readers->taken % READ_AHEAD];
	int status;

	if (reading->has_thread)
		pthread_join(reading->thread, NULL);
	else
		read_one(reading);
	*ret = reading->profile;
	*why = reading->why;
	status = reading->status;
	start_reading(readers, readers->taken++ + READ_AHEAD);
	return status;
}

void readers_stop(struct readers *readers)
{
	for (size_t i = 0; i < READ_AHEAD; i++) {
		if (readers->ring[i].has_thread)
			pthread_join(readers->ring[i].thread, NULL);
		profile_free(readers->ring[i].profile);
		free(readers->ring[i].why);
	}
	free(readers);
}
