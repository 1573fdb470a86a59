/* Watches the clock, on the caller's thread or on one that Python knows nothing of. */
#include <pthread.h>
#include <sys/resource.h>
#include <time.h>

#define LEAST_GAP_NS 2000

struct watch {
	long wanted_ns, watched_ns;
	long room, count, *gaps; /* those in which the thread kept its CPU */
};

void *watch_clock(void *context);
void watch_clock_in_thread(struct watch *watch);

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

void *watch_clock(void *context)
{
	struct watch *watch = context;
	long seen = switches(), last = now();

	while (watch->watched_ns < watch->wanted_ns && watch->count < watch->room) {
		long gap = now() - last;

		last += gap;
		if (gap >= LEAST_GAP_NS) {
			long before = seen;

			seen = switches();
			last = now();
			if (seen != before)
				continue;
			watch->gaps[watch->count++] = gap;
		}
		watch->watched_ns += gap;
	}
	return NULL;
}

void watch_clock_in_thread(struct watch *watch)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, watch_clock, watch) == 0)
		pthread_join(thread, NULL);
}
