#include "cli/writer.h"

#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "format/summary.h"

#define MAX_WAITING 4

struct writer {
	struct folder *folder;
	struct frame_filter filter;
	pthread_t thread;
	bool failed;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	ARRAY(struct batch *) waiting;
	bool finishing;
};

/* NULL once there will be no more. */
static struct batch *next_batch(struct writer *writer)
{
	struct batch *batch = NULL;

	pthread_mutex_lock(&writer->lock);
	while (!writer->waiting.count && !writer->finishing)
		pthread_cond_wait(&writer->changed, &writer->lock);
	if (writer->waiting.count) {
		batch = writer->waiting.items[0];
		memmove(writer->waiting.items, writer->waiting.items + 1,
			--writer->waiting.count * sizeof(struct batch *));
	}
	pthread_mutex_unlock(&writer->lock);
	return batch;
}

static void *write_batches(void *context)
{
	cleanup(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new();
	struct writer *writer = context;

	for (struct batch *batch; (batch = next_batch(writer)); batch_free(batch)) {
		cleanup(profile_freep) struct profile *profile =
			batch_finish(batch, symbolizer, &writer->filter);
		autofree char *coverage = summary_coverage(profile);
		int r = folder_add(writer->folder, profile);

		if (r < 0)
			writer->failed =
				log_failure(true, "cannot write a profile: %s", strerror(-r));
		log_debug("%s", coverage);
	}
	return NULL;
}

int writer_start(struct folder *folder, const struct frame_filter *filter, struct writer **ret)
{
	autofree struct writer *writer = xnew(struct writer);
	int error;

	*writer = (struct writer){.folder = folder,
				  .filter = *filter,
				  .lock = PTHREAD_MUTEX_INITIALIZER,
				  .changed = PTHREAD_COND_INITIALIZER};
	error = pthread_create(&writer->thread, NULL, write_batches, writer);
	if (error)
		return -error;
	*ret = TAKE_PTR(writer);
	return 0;
}

bool writer_has_room(struct writer *writer)
{
	bool room;

	pthread_mutex_lock(&writer->lock);
	room = writer->waiting.count < MAX_WAITING;
	pthread_mutex_unlock(&writer->lock);
	return room;
}

void writer_add(struct writer *writer, struct batch *batch)
{
	pthread_mutex_lock(&writer->lock);
	array_push(&writer->waiting, batch);
	pthread_cond_signal(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
}

bool writer_finish(struct writer *writer)
{
	bool all_stored;

	pthread_mutex_lock(&writer->lock);
	writer->finishing = true;
	pthread_cond_signal(&writer->changed);
	pthread_mutex_unlock(&writer->lock);
	pthread_join(writer->thread, NULL);

	all_stored = !writer->failed;
	array_free(&writer->waiting);
	free(writer);
	return all_stored;
}
