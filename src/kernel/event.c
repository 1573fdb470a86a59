#include "kernel/event.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/alloc.h"

const struct event event_cpu_time = {
	"cpu", "nanoseconds", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0, 0};

const struct event event_none = {"none", "count", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 0, 0};

const struct event event_minor_faults = {
	"minor-faults", "count", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, 1, 1};
const struct event event_major_faults = {
	"major-faults", "count", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1, 1};

/* The usual periods give a busy CPU about a hundred samples a second. */
static const struct event counters[] = {
	{"cycles", "count", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 30000001, 100000},
	{"instructions", "count", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 50000017, 100000},
	{"cache-misses", "count", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 100003, 1000},
	{"branch-misses", "count", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 200003, 1000},
	{"page-faults", "count", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 101, 1},
	{"context-switches", "count", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 11, 1},
};

const struct event *event_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (strcmp(counters[i].name, name) == 0)
			return &counters[i];
	return NULL;
}
