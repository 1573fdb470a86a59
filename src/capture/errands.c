#include "capture/errands.h"

#include <pthread.h>
#include <signal.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/units.h"

/* So many processes can be stuck at once before the others have to wait for one of them to end. */
#define MAX_RUNNERS 256
#define RUNNER_STACK_BYTES KIB(256)

#define HELD_UP_NS (50 * NS_PER_MS)

struct errands {
	pthread_mutex_t lock;
	pthread_cond_t submitted, ran;
	struct errand *waiting, *done;
	unsigned runners, busy;
	uint64_t progress_at; /* when an errand last started */
	bool closed;	      /* the last runner to leave frees it */
};

struct errands *errands_new(void)
{
	struct errands *errands = xnew(struct errands);

	pthread_mutex_init(&errands->lock, NULL);
	pthread_cond_init(&errands->submitted, NULL);
	pthread_cond_init(&errands->ran, NULL);
	return errands;
}

static void free_list(struct errand *list)
{
	struct errand *errand, *next;

	DL_FOREACH_SAFE(list, errand, next)
		errand->free(errand);
}

static void unlock_and_leave(struct errands *errands)
{
	bool last = errands->closed && !errands->runners;

	pthread_mutex_unlock(&errands->lock);
	if (!last)
		return;
	free_list(errands->waiting);
	free_list(errands->done);
	pthread_cond_destroy(&errands->ran);
	pthread_cond_destroy(&errands->submitted);
	pthread_mutex_destroy(&errands->lock);
	free(errands);
}

void errands_free(struct errands *errands)
{
	if (!errands)
		return;
	pthread_mutex_lock(&errands->lock);
	errands->closed = true;
	pthread_cond_broadcast(&errands->submitted);
	unlock_and_leave(errands);
}

static void run_next(struct errands *errands)
{
	struct errand *errand = errands->waiting;

	DL_DELETE(errands->waiting, errand);
	errands->progress_at = clock_ns(CLOCK_MONOTONIC);
	errands->busy++;
	pthread_mutex_unlock(&errands->lock);

	errand->run(errand);

	pthread_mutex_lock(&errands->lock);
	errands->busy--;
	DL_APPEND(errands->done, errand);
	pthread_cond_signal(&errands->ran);
}

static void *run_errands(void *context)
{
	struct errands *errands = context;

	pthread_setname_np(pthread_self(), "brood-objects");
	pthread_mutex_lock(&errands->lock);
	/* One runner that is free is enough. */
	while (!errands->closed && (errands->waiting || errands->runners - errands->busy == 1)) {
		if (errands->waiting)
			run_next(errands);
		else
			pthread_cond_wait(&errands->submitted, &errands->lock);
	}
	errands->runners--;
	unlock_and_leave(errands);
	return NULL;
}

/* If no thread can be had, the next call tries again. */
static void add_runner_if_needed(struct errands *errands)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	if (!errands->waiting || errands->busy < errands->runners ||
	    errands->runners == MAX_RUNNERS ||
	    clock_ns(CLOCK_MONOTONIC) - errands->progress_at < HELD_UP_NS)
		return;
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setstacksize(&attributes, RUNNER_STACK_BYTES);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	errands->runners += pthread_create(&thread, &attributes, run_errands, errands) == 0;
	pthread_attr_destroy(&attributes);
}

void errands_submit(struct errands *errands, struct errand *errand)
{
	pthread_mutex_lock(&errands->lock);
	DL_APPEND(errands->waiting, errand);
	add_runner_if_needed(errands);
	pthread_mutex_unlock(&errands->lock);
	pthread_cond_signal(&errands->submitted);
}

void errands_collect(struct errands *errands)
{
	struct errand *done, *errand;

	pthread_mutex_lock(&errands->lock);
	add_runner_if_needed(errands);
	done = TAKE_PTR(errands->done);
	pthread_mutex_unlock(&errands->lock);

	DL_FOREACH(done, errand)
		errand->finish(errand);
	free_list(done);
}

void errands_wait(struct errands *errands, uint64_t deadline)
{
	pthread_mutex_lock(&errands->lock);
	for (uint64_t now; (now = clock_ns(CLOCK_MONOTONIC)) < deadline;) {
		struct timespec time = ns_to_timespec(MIN(deadline, now + HELD_UP_NS));

		if (!errands->waiting && !errands->busy)
			break;
		add_runner_if_needed(errands);
		pthread_cond_clockwait(&errands->ran, &errands->lock, CLOCK_MONOTONIC, &time);
	}
	pthread_mutex_unlock(&errands->lock);
	errands_collect(errands);
}
