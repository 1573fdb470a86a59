/* A thread that Python knows nothing of, like those of OpenBLAS or Arrow. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

int burn_in_thread(double seconds);

struct job {
	double seconds;
	pid_t tid;
};

static double thread_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void *burn(void *argument)
{
	struct job *job = argument;

	job->tid = gettid();
	while (thread_time() < job->seconds)
		for (volatile int i = 0; i < 100000; i++)
			continue;
	return NULL;
}

/* Returns the ID that the thread had, or -1. */
int burn_in_thread(double seconds)
{
	struct job job = {seconds, -1};
	pthread_t thread;

	if (pthread_create(&thread, NULL, burn, &job) == 0)
		pthread_join(thread, NULL);
	return job.tid;
}
