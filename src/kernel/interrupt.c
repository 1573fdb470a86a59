#include "kernel/interrupt.h"

#include <sys/param.h>
#include <sys/timerfd.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/units.h"

#define TRIALS 7
#define DELAY_NS (100 * NS_PER_US)
#define WATCH_NS (300 * NS_PER_US)

/* The longest gap in this thread's view of the clock, around the expiry of a timer. */
static uint64_t longest_gap(int timer)
{
	uint64_t start, last, longest = 0;

	timerfd_settime(timer, 0, &(struct itimerspec){.it_value = ns_to_timespec(DELAY_NS)}, NULL);
	for (start = last = clock_ns(CLOCK_MONOTONIC); last - start < WATCH_NS;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		longest = MAX(longest, now - last);
		last = now;
	}
	return longest;
}

static int compare_gaps(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t interrupt_cost_ns(void)
{
	autoclose int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	uint64_t gaps[TRIALS];

	for (size_t i = 0; i < TRIALS; i++)
		gaps[i] = longest_gap(timer);
	qsort(gaps, TRIALS, sizeof(*gaps), compare_gaps);
	return gaps[TRIALS / 2];
}
