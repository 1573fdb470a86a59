/* A thread that has no Python state at first, and then calls into Python. */
#include <pthread.h>
#include <time.h>

void spin_and_call_in_thread(void (*callback)(void));

static void *spin_and_call(void *callback)
{
	struct timespec used = {};

	while (used.tv_nsec < 100000000)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	((void (*)(void))callback)();
	return NULL;
}

void spin_and_call_in_thread(void (*callback)(void))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, spin_and_call, callback) == 0)
		pthread_join(thread, NULL);
}
