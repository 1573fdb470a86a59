#include "top/feed.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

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

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch *unnamed;
	struct profile *newest;
	bool stopping;
};

static bool has_room(struct feed *feed)
{
	bool room;

	pthread_mutex_lock(&feed->lock);
	room = !feed->unnamed;
	pthread_mutex_unlock(&feed->lock);
	return room;
}

static void *sample_slices(void *context)
{
	struct feed *feed = context;
	uint64_t length = FIRST_SLICE_NS;

	while (!capture_run(feed->capture, feed->stop_fd, clock_ns(CLOCK_MONOTONIC) + length)) {
		/* While naming is behind, the slice just grows longer. */
		struct batch *batch = has_room(feed) ? capture_take(feed->capture) : NULL;

		length = SLICE_NS;
		if (!batch)
			continue;
		pthread_mutex_lock(&feed->lock);
		feed->unnamed = batch;
		pthread_cond_signal(&feed->changed);
		pthread_mutex_unlock(&feed->lock);
	}
	return NULL;
}

/* NULL once the feed is stopping. */
static struct batch *next_batch(struct feed *feed)
{
	struct batch *batch;

	pthread_mutex_lock(&feed->lock);
	while (!feed->unnamed && !feed->stopping)
		pthread_cond_wait(&feed->changed, &feed->lock);
	batch = feed->stopping ? NULL : TAKE_PTR(feed->unnamed);
	pthread_mutex_unlock(&feed->lock);
	return batch;
}

/* Puts a profile in the place of the newest, and returns that. */
static struct profile *exchange(struct feed *feed, struct profile *profile)
{
	pthread_mutex_lock(&feed->lock);
	profile = TAKE(feed->newest, profile);
	pthread_mutex_unlock(&feed->lock);
	return profile;
}

static void *name_slices(void *context)
{
	cleanup(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new();
	struct feed *feed = context;

	for (struct batch *batch; (batch = next_batch(feed)); batch_free(batch)) {
		window_add(&feed->window, batch_finish(batch, symbolizer, &feed->filter));
		profile_free(exchange(feed, window_join(&feed->window)));
		eventfd_write(feed->ready_fd, 1);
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
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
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
	pthread_mutex_lock(&feed->lock);
	feed->stopping = true;
	pthread_cond_signal(&feed->changed);
	pthread_mutex_unlock(&feed->lock);
	while (feed->thread_count)
		pthread_join(feed->threads[--feed->thread_count], NULL);

	batch_free(feed->unnamed);
	profile_free(feed->newest);
	window_clear(&feed->window);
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
	return exchange(feed, NULL);
}
