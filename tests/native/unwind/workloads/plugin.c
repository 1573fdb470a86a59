/* A library whose names and frame sizes are set when it is built, with -DNAME and -DFRAME. */
#include "../../../workloads/spin.h"

#ifndef FRAME
#define FRAME 8
#endif

#define JOIN(a, b) a##b
#define NAMED(name, suffix) JOIN(name, suffix)

double run(double seconds);

static __attribute__((noinline)) double NAMED(NAME, _inner)(double seconds)
{
	volatile char frame[FRAME] = {0};

	return spin(seconds) + frame[0];
}

static __attribute__((noinline)) double NAMED(NAME, _outer)(double seconds)
{
	volatile char frame[2 * FRAME] = {0};

	return NAMED(NAME, _inner)(seconds) + frame[0];
}

double run(double seconds)
{
	return NAMED(NAME, _outer)(seconds);
}
