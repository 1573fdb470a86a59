#include "top/feed.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/units.h"
#include "top/window.h"

#define SLICE_NS NS_PER_S
#define FIRST_SLICE_NS (200 * NS_PER_MS) /* so that the screen isn't empty for long */
#define MAX_WINDOW_BYTES MIB(64)

struct feed {
	struct capture *capture;
	struct frame_filter filter;
	struct window window; /* the naming thread's */
	int stop_fd, ready_fd;
	pthread_t threads[2];
	size_t thread_count;

	/* Each is put there by one thread and taken by the next. */
	struct batch *_Atomic unnamed;
	struct profile *_Atomic newest;
	sem_t woken; /* for each batch, and for the stop */
	atomic_bool stopping;
};

static void *sample_slices(void *context)
{
	struct feed *feed = context;
	uint64_t length = FIRST_SLICE_NS;

	while (!capture_run(feed->capture, feed->stop_fd, clock_ns(CLOCK_MONOTONIC) + length)) {
		/* While naming is behind, the slice just grows longer. */
		struct batch *batch = feed->unnamed ? NULL : capture_take(feed->capture);

		/* The log has told of them. */
		for (struct batch *kill; (kill = capture_take_oom_kill(feed->capture));)
			batch_free(kill);
		length = SLICE_NS;
		if (!batch)
			continue;
		feed->unnamed = batch;
		sem_post(&feed->woken);
	}
	return NULL;
}

static void *name_slices(void *context)
{
	cleanup(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new();
	struct feed *feed = context;

	while (TEMP_FAILURE_RETRY(sem_wait(&feed->woken)) == 0 && !feed->stopping) {
		struct batch *batch = atomic_exchange(&feed->unnamed, NULL);

		window_add(&feed->window, batch_finish(batch, symbolizer, &feed->filter));
		profile_free(atomic_exchange(&feed->newest, window_join(&feed->window)));
		eventfd_write(feed->ready_fd, 1);
		batch_free(batch);
	}
	return NULL;
}

static int start_thread(struct feed *feed, void *(*run)(void *))
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	error = pthread_create(&feed->threads[feed->thread_count], NULL, run, feed);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	feed->thread_count += !error;
	return -error;
}

int feed_start(struct capture *capture, const struct frame_filter *filter, uint64_t window_ns,
	       struct feed **ret)
{
	cleanup(feed_stopp) struct feed *feed = xnew(struct feed);
	int r;

	*feed = (struct feed){
		.capture = capture,
		.filter = *filter,
		.window = {.length_ns = window_ns, .max_bytes = MAX_WINDOW_BYTES},
		.stop_fd = eventfd(0, EFD_CLOEXEC),
		.ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	sem_init(&feed->woken, false, 0);
	if (feed->stop_fd < 0 || feed->ready_fd < 0)
		return -errno;
	r = start_thread(feed, name_slices) ?: start_thread(feed, sample_slices);
	if (r < 0)
		return r;
	*ret = TAKE_PTR(feed);
	return 0;
}

void feed_stop(struct feed *feed)
{
	if (!feed)
		return;
	eventfd_write(feed->stop_fd, 1);
	feed->stopping = true;
	sem_post(&feed->woken);
	while (feed->thread_count)
		pthread_join(feed->threads[--feed->thread_count], NULL);

	batch_free(feed->unnamed);
	profile_free(feed->newest);
	window_clear(&feed->window);
	sem_destroy(&feed->woken);
	closep(&feed->stop_fd);
	closep(&feed->ready_fd);
	free(feed);
}

int feed_fd(const struct feed *feed)
{
	return feed->ready_fd;
}

struct profile *feed_take(struct feed *feed)
{
	eventfd_t count;

	eventfd_read(feed->ready_fd, &count);
	return atomic_exchange(&feed->newest, NULL);
}
