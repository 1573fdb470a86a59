#include "kernel/walkers.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

#define PATIENCE_NS (500 * NS_PER_MS)

/* Shared with its thread, which may outlive everything else. */
struct walker {
	int link_fd;
	pid_t tid;
	sem_t started, go;
	atomic_bool busy, quit;
	atomic_uint references;
};

struct walkers {
	int link_fd;
	volatile struct wall_control *control;
	struct walker *all[MAX_WALKERS], *current;
	uint32_t progress;
	uint64_t progress_at;
};

int iterator_run(int link_fd)
{
	autoclose int iterator = bpf_iter_create(link_fd);
	char nothing[8];

	if (iterator < 0)
		return iterator;
	while (read(iterator, nothing, sizeof(nothing)) < 0)
		if (errno != EAGAIN && errno != EINTR)
			return -errno;
	return 0;
}

static void walker_unref(struct walker *walker)
{
	if (--walker->references)
		return;
	closep(&walker->link_fd);
	free(walker);
}

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore) < 0 && errno == EINTR)
		continue;
}

static void *walk(void *context)
{
	struct walker *walker = context;

	pthread_setname_np(pthread_self(), "brood-wall");
	walker->tid = gettid();
	sem_post(&walker->started);
	for (wait_for(&walker->go); !walker->quit; wait_for(&walker->go)) {
		iterator_run(walker->link_fd);
		walker->busy = false;
	}
	walker_unref(walker);
	return NULL;
}

static struct walker *walker_new(int link_fd)
{
	struct walker *walker = xnew(struct walker);
	pthread_t thread;

	walker->link_fd = fcntl(link_fd, F_DUPFD_CLOEXEC, 0);
	walker->references = 2;
	sem_init(&walker->started, 0, 0);
	sem_init(&walker->go, 0, 0);
	if (walker->link_fd < 0 || pthread_create(&thread, NULL, walk, walker) != 0) {
		walker->references = 1;
		walker_unref(walker);
		return NULL;
	}
	pthread_detach(thread);
	wait_for(&walker->started);
	return walker;
}

struct walkers *walkers_new(int link_fd, volatile struct wall_control *control)
{
	struct walkers *walkers = xnew(struct walkers);

	walkers->link_fd = link_fd;
	walkers->control = control;
	control->epoch = 1;
	return walkers;
}

void walkers_free(struct walkers *walkers)
{
	if (!walkers)
		return;
	walkers->control->walker = 0;
	for (size_t i = 0; i < MAX_WALKERS && walkers->all[i]; i++) {
		walkers->all[i]->quit = true;
		sem_post(&walkers->all[i]->go);
		walker_unref(walkers->all[i]);
	}
	free(walkers);
}

bool walkers_busy(struct walkers *walkers)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (walkers->progress != walkers->control->progress) {
		walkers->progress = walkers->control->progress;
		walkers->progress_at = now;
	}
	if (walkers->current &&
	    (!walkers->current->busy || now - walkers->progress_at > PATIENCE_NS))
		walkers->current = NULL;
	return walkers->current;
}

bool walkers_start_round(struct walkers *walkers, bool flush)
{
	for (uint32_t slot = 0; slot < MAX_WALKERS; slot++) {
		struct walker *walker = walkers->all[slot] =
			walkers->all[slot] ?: walker_new(walkers->link_fd);

		if (!walker)
			break;
		if (walker->busy)
			continue;
		walkers->current = walker;
		walkers->control->walker = walker->tid;
		walkers->control->slot = slot;
		walkers->control->flush = flush;
		walkers->control->deferred = 0;
		walkers->control->round_started_at = walkers->progress_at =
			clock_ns(CLOCK_MONOTONIC);
		walker->busy = true;
		sem_post(&walker->go);
		return true;
	}
	return false;
}

bool walkers_round_was_whole(const struct walkers *walkers)
{
	const struct walker *last = walkers->all[walkers->control->slot];

	return last && !last->busy && !walkers->control->deferred;
}

void walkers_forget_stacks(struct walkers *walkers)
{
	walkers->control->epoch++;
}
