/* truth.spin for the workloads in C. */
#pragma once

#include <time.h>

static inline double thread_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Uses at least that much CPU time, and returns how much it was. */
static inline double spin(double seconds)
{
	double start = thread_time(), spent = 0;

	while (spent < seconds) {
		for (volatile int n = 0; n < 100000; n++)
			continue;
		spent = thread_time() - start;
	}
	return spent;
}
