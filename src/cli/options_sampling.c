/* The options that say what is measured, and how often. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/options.h"

#define MAX_FREQUENCY 10000

static const char *set_frequency(struct options *options, const char *value)
{
	if (parse_number(value, 1, MAX_FREQUENCY, &options->frequency) < 0)
		return "a whole number of samples a second, from 1 to 10000";
	return NULL;
}

static const char *set_duration(struct options *options, const char *value)
{
	if (parse_duration(value, &options->duration_ns) < 0 || !options->duration_ns)
		return "a time above zero, such as 30, 30s, 1.5m, 2h or 500ms";
	return NULL;
}

static const char *set_mode(struct options *options, const char *value)
{
	static const char *const names[] = {
		[MODE_CPU] = "cpu", [MODE_WALL] = "wall", [MODE_GIL] = "gil"};

	for (size_t mode = 0; mode < ARRAY_SIZE(names); mode++) {
		if (strcmp(value, names[mode]) == 0) {
			options->mode = mode;
			options->mode_is_given = true;
			return NULL;
		}
	}
	return "cpu, wall or gil";
}

static const char *set_event(struct options *options, const char *value)
{
	options->event = event_by_name(value);
	return options->event
		       ? NULL
		       : "cycles, instructions, cache-misses, branch-misses, page-faults or context-switches";
}

static const char *set_period(struct options *options, const char *value)
{
	if (parse_number(value, 1, UINT64_C(1) << 40, &options->period) < 0)
		return "a whole number of events for each sample, from 1 to 2^40";
	return NULL;
}

static const char *set_max_overhead(struct options *options, const char *value)
{
	const char *suffix = value + strspn(value, DIGITS ".");
	char *end;
	double percent = strtod(value, &end);

	suffix = end == suffix ? suffix + strspn(suffix, " ") : value;
	if ((*suffix && strcmp(suffix, "%") != 0) || percent < 0.001 || percent > 100)
		return "a percentage of all CPUs from 0.001 to 100, such as 1, 0.5 or 2%";
	options->max_overhead = percent / 100;
	return NULL;
}

/* clang-format off */
const struct option_spec sampling_options[] = {
	{"frequency", 'F', "HZ", OVER_TIME,
	 "samples a second on each CPU (99; the daemon: 19)",
	 .set = set_frequency},
	{"duration", 'd', "TIME", OVER_TIME,
	 "stop after this long: 30, 30s, 1.5m, 2h, 500ms",
	 .set = set_duration},
	{"mode", 0, "MODE", OVER_TIME,
	 "cpu: time on a CPU; wall: all time of all threads; gil: time on a CPU holding the GIL (cpu)",
	 .set = set_mode},
	{"tasks", 0, NULL, SAMPLING,
	 "with wall time: asyncio tasks too, each with its await chain",
	 FLAG(tasks)},
	{"event", 0, "NAME", OVER_TIME,
	 "sample on a counter: cycles, instructions, cache-misses, branch-misses, page-faults, context-switches",
	 .set = set_event},
	{"period", 0, "N", OVER_TIME, "with --event: one sample every N events", .set = set_period},
	{"max-overhead", 0, "PERCENT", FOR_DAEMON,
	 "the most that brood may cost, of all CPUs (1; with -F or --mode, no limit)",
	 .set = set_max_overhead},
	{"any-kernel", 0, NULL, SAMPLING,
	 "run on a kernel that is known to hang under BPF profilers",
	 FLAG(any_kernel)},
	{},
};
/* clang-format on */
